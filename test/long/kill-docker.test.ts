// SIGKILL in every stage of the docker target.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { passingName } from "../../runtime/container/leftovers.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { BASE, canRunDocker, startDocker, type TestDocker } from "../support/docker.ts";
import { during, endOf, killRepeatedly } from "../support/kills.ts";
import { droidkilnJson, scratchFolder, writeFiles } from "../support/project.ts";
import { phone } from "../support/vm-project.ts";

const cwd = writeFiles(scratchFolder(), { "a.yaml": { ...phone, timezone: "Asia/Tokyo" } });
const build = ["build", "a.yaml", `--base=${BASE}`, "--accept-license=android-sdk-license"];
const command = [process.execPath, packagePath("dist/droidkiln.cjs"), ...build];

describe.skipIf(!canRunDocker)("a killed build (needs root for dockerd)", () => {
  let engine: TestDocker;
  const run = (...args: string[]) => droidkilnJson(args, { cwd, env: engine.env });
  const started = () =>
    engine
      .lines("ps", "--all", "--format={{.State}}")
      .then((all) => all.filter((s) => s !== "created"));
  beforeAll(async () => void (engine = await startDocker()));
  afterAll(() => engine.close());

  it("goes on from each kill, to a verified image", async () => {
    await killRepeatedly({
      ...{ cwd, env: engine.env },
      command,
      async afterKill(output) {
        const listed = await run("images");
        if (!/^verification +checking services/m.test(output)) expect(listed).toEqual([]);
      },
      moments: [
        { cue: /^/, withinMs: 3000, until: /will run/ },
        during("system-packages", "getting", 1000),
        during("system-packages", "Unpacking", 1000),
        during("system-packages", "Setting up", 2000),
        during("android-sdk", endOf("system-packages"), 2000),
        during("android-sdk", "downloading", 300),
        during("display-stack", endOf("system-packages"), 4000),
        during("virtual-device", endOf("android-sdk"), 1500),
        during("first-boot", endOf("virtual-device"), 1500),
        during("first-boot", "started Android Emulator", 3000),
        during("customization", "started Android Emulator", 3000),
        during("snapshot", "started Android Emulator", 2000),
        during("snapshot", "laying down", 2000),
        during("snapshot", "adding the device server", 1500),
        during("verification", "started Android Emulator", 2000),
        during("verification", "checking services", 4000),
      ],
    });
    const { image } = await run(...build);
    expect(await run("images")).toMatchObject([{ id: image }]);
    expect(await run("verify", image)).toMatchObject({ passed: true });
    await expect.poll(started, { timeout: 30_000 }).toEqual([]);
  });

  it("removes a container that a killed client never started, and none that may yet start", async () => {
    // Those of the kills above may be too young still.
    for (const name of await engine.containers()) await engine.docker("rm", name);
    const names = [passingName(Date.now() - 600_000), passingName(), "of-the-user"];
    for (const name of names) await engine.docker("create", "--rm", `--name=${name}`, BASE, "true");
    await run("prune");
    expect((await engine.containers()).sort()).toEqual(names.slice(1));
  });

  it("leaves nothing that `destroy` does not remove", async () => {
    await run("destroy", "a.yaml");
    expect(await engine.tags()).toEqual([BASE]);
  });

  it("nor does a capture that was killed, and is in no stack's state", async () => {
    await killRepeatedly({
      ...{ cwd, env: engine.env, command, afterKill: () => Promise.resolve() },
      moments: [during("snapshot", "adding the device server", 0)],
    });
    await run("destroy", "a.yaml");
    const mount = "--mount=type=volume,source=droidkiln,target=/home";
    const find = ["find", "/home/claims", "/home/stages", "-mindepth", "1", "-maxdepth", "1"];
    expect(await engine.lines("run", "--rm", mount, BASE, ...find)).toEqual([]);
    expect(await engine.tags()).toEqual([BASE]);
  });
});
