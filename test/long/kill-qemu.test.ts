// SIGKILL in every stage of the qemu target.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { packagePath } from "../../schemas/package-root.ts";
import { during, endOf, killRepeatedly } from "../support/kills.ts";
import { baseSpec, droidkilnJson, scratchFolder, writeFiles } from "../support/project.ts";
import { ownProjectFile, PLAINLY, runPulumi } from "../support/pulumi.ts";

const cwd = writeFiles(scratchFolder(), {
  "a.yaml": { extends: baseSpec, name: "killed", timezone: "Asia/Tokyo" },
});
const home = join(cwd, "home");
const options = { cwd, env: { DROIDKILN_HOME: home } };
const build = ["build", "a.yaml", "--boot-timeout=5m"];

async function expectNoHalfImage(output: string) {
  const listed = await droidkilnJson(["images"], options);
  if (!/^verification +(checking|cached)/m.test(output)) expect(listed).toEqual([]);
  for (const { location } of listed) {
    const { verification } = JSON.parse(readFileSync(join(location, "manifest.json"), "utf8"));
    expect(verification.passed).toBe(true);
  }
}

it("goes on from each kill of `droidkiln build`, to a verified image", async () => {
  await killRepeatedly({
    ...options,
    command: [process.execPath, packagePath("dist/droidkiln.cjs"), ...build],
    afterKill: expectNoHalfImage,
    moments: [
      // Before any stage: the project, the stack and its first state are written.
      { cue: /^Wrote/, withinMs: 2000, until: /will run/ },
      { cue: /^/, withinMs: 3000, until: /will run/ },
      during("display-stack", /will run/, 1500),
      during("android-sdk", "downloading", 500),
      during("virtual-device", endOf("android-sdk"), 1000),
      during("first-boot", "started QEMU", 5000),
      during("first-boot", "saving the memory", 2000),
      during("customization", "started QEMU", 2000),
      during("customization", "stopping: syncing", 1000),
      during("snapshot", "started QEMU", 3000),
      during("snapshot", "saving the warm state", 300),
      during("verification", "started QEMU", 2000),
      during("verification", "checking input", 500),
    ],
  });
  const { image } = await droidkilnJson(build, options);
  expect(await droidkilnJson(["images"], options)).toMatchObject([{ id: image }]);
  expect(await droidkilnJson(["verify", image], options)).toMatchObject({ passed: true });
  expect(readdirSync(join(home, "work"))).toEqual([]);
});

it("goes on from each kill of plain `pulumi up`, on the backend of `pulumi login`", async () => {
  writeFiles(cwd, {
    "Pulumi.yaml": ownProjectFile(),
    "stacks/Pulumi.dev.yaml": { config: { "droidkiln:spec": "b.yaml" } },
    "b.yaml": { extends: "a.yaml", name: "plain" },
  });
  const env = { ...options.env, PULUMI_BACKEND_URL: undefined, PULUMI_HOME: join(cwd, "pulumi") };
  const pulumi = (...args: string[]) => runPulumi(args, { cwd, env });
  await pulumi("login", `file://${encodeURI(cwd)}`);
  await pulumi("stack", "init", "dev");
  const up = ["up", "--yes", "--skip-preview"];
  await killRepeatedly({
    ...{ cwd, env, command: ["pulumi", ...up, ...PLAINLY] },
    async afterKill() {
      expect(await droidkilnJson(["images"], options)).toMatchObject([{ name: "killed" }]);
    },
    moments: [
      { cue: /will run/, withinMs: 1000 },
      { cue: /will run/, withinMs: 3000, until: /started QEMU/ },
      { cue: /started QEMU/, withinMs: 1000 },
      { cue: /started QEMU/, withinMs: 3000 },
    ],
  });
  await pulumi(...up);
  expect(await droidkilnJson(["images"], options)).toHaveLength(2);
  await pulumi("destroy", "--yes", "--skip-preview");
});

it("leaves nothing that `destroy` does not remove", async () => {
  await droidkilnJson(["destroy", "a.yaml"], options);
  for (const folder of ["claims", "stages", "images", "work"])
    expect(readdirSync(join(home, folder)), folder).toEqual([]);
});
