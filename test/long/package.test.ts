// The package as users get it. npm works from its cache, which the set-up fills.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { packagePath } from "../../schemas/package-root.ts";
import { baseSpec, bootTimeout, execute, scratchFolder, writeFiles } from "../support/project.ts";

async function succeed(cwd, program, ...args) {
  const env = { npm_config_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };
  const { status, stdout, output } = await execute(program, args, { cwd, env });
  expect(status, output).toBe(0);
  return stdout;
}

const program = `
import { DeviceFleet, DeviceImage } from "droidkiln";
import { connect } from "droidkiln/client";

const image = new DeviceImage("shop", { spec: { name: "shop", system: "android-x86-9" } });
export const fleet = new DeviceFleet("ci", { image, count: 2 });
const device = connect({ url: "http://127.0.0.1:6080", token: "t" });
export const changed: boolean | undefined = (await device.tap({ target: "OK" })).changed;
`;

const sources = {
  "npm pack": async () => {
    const folder = scratchFolder();
    await succeed(packagePath(), "npm", "pack", `--pack-destination=${folder}`);
    return join(folder, readdirSync(folder)[0]);
  },
  "a git URL": async () => `git+${pathToFileURL(packagePath()).href}`,
};

describe.each(Object.keys(sources))("installed from %s", (source) => {
  const project = scratchFolder();
  beforeAll(async () => {
    await succeed(project, "npm", "install", await sources[source]());
  });

  test("init writes a project in which pulumi up builds an image", async () => {
    const cli = join(project, "node_modules/.bin/droidkiln");
    await succeed(project, cli, "init");
    await succeed(project, cli, "validate", "device.yaml");
    expect((await execute(cli, ["init"], { cwd: project })).stderr).toContain("device.yaml exists");
    writeFiles(project, { "device.yaml": { extends: baseSpec } });
    await succeed(project, "pulumi", "stack", "init", "dev");
    await succeed(project, "pulumi", "config", "set", "droidkiln:bootTimeout", bootTimeout);
    await succeed(project, "pulumi", "up", "--yes", "--skip-preview");
    const location = await succeed(project, "pulumi", "stack", "output", "location");
    expect(existsSync(join(location.trim(), "manifest.json"))).toBe(true);
  });

  test("the components and the client have types", async () => {
    const wrong = program.replace("count: 2", 'count: "2"').replace("target:", "traget:");
    writeFiles(project, { "right.mts": program, "wrong.mts": wrong });
    const flags = [
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "esnext",
      "--types",
      "node",
    ];
    const tsc = packagePath("node_modules/.bin/tsc");
    const { stdout } = await execute(tsc, [...flags, "right.mts", "wrong.mts"], { cwd: project });
    expect(stdout.match(/^\S+?(?=\()/gm), stdout).toEqual(["wrong.mts", "wrong.mts"]);
  });

  test("the client imports no package", async () => {
    await succeed(project, "rm", "-r", "node_modules/@pulumi", "node_modules/ssh2");
    const script = 'console.log(typeof (await import("droidkiln/client")).connect)';
    expect(await succeed(project, "node", "--input-type=module", "-e", script)).toBe("function\n");
  });
});
