// The package as users get it. npm works from its cache, which the set-up fills.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import own from "../../package.json" with { type: "json" };
import { packagePath } from "../../schemas/package-root.ts";
import { hasNewestNode, newestNodeEnvironment } from "../setup/newest-node.ts";
import { expectLightClient } from "../support/client-weight.ts";
import { baseSpec, bootTimeout, execute, scratchFolder, writeFiles } from "../support/project.ts";

const offline = { npm_config_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };

const program = `
import { DeviceFleet, DeviceImage } from "droidkiln";
import { connect } from "droidkiln/client";
import { openDevice } from "droidkiln/local";

const image = new DeviceImage("shop", { spec: { name: "shop", system: "android-x86-9" } });
export const fleet = new DeviceFleet("ci", { image, count: 2 });
const device = connect({ url: "http://127.0.0.1:6080", token: "t" });
export const changed: boolean | undefined = (await device.tap({ target: "OK" })).changed;
export const app: string = (await (await openDevice()).observe()).app;
`;

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const gitUrl = async () => `git+${pathToFileURL(packagePath()).href}`;

async function tarball() {
  const folder = scratchFolder();
  const args = ["pack", `--pack-destination=${folder}`];
  const { status, output } = await execute("npm", args, { cwd: packagePath(), env: offline });
  expect(status, output).toBe(0);
  return join(folder, readdirSync(folder)[0]);
}

for (const { title, source, newest } of [
  { title: "npm pack", source: tarball },
  { title: "a git URL", source: gitUrl },
  { title: "a git URL, on the newest Node and Pulumi SDK", source: gitUrl, newest: true },
])
  // The set-up needs micromamba for the newest Node.
  describe.skipIf(newest && !hasNewestNode())(`installed from ${title}`, () => {
    const project = scratchFolder();
    const cli = join(project, "node_modules/.bin/droidkiln");
    const env = {
      ...offline,
      ...(newest && newestNodeEnvironment()),
      // So that this copy runs every stage itself.
      DROIDKILN_HOME: scratchFolder(),
    };
    async function succeed(name, ...args) {
      const { status, stdout, output } = await execute(name, args, { cwd: project, env });
      expect(status, output).toBe(0);
      return stdout.trim();
    }

    beforeAll(async () => {
      await succeed("npm", "install", await source(), ...(newest ? ["@pulumi/pulumi@latest"] : []));
      if (!newest) return;
      const node = await succeed("node", "--print", "process.versions.node");
      const { version } = readJson(project, "node_modules/@pulumi/pulumi/package.json");
      console.log(`Node ${node}, @pulumi/pulumi ${version}`);
      expect(parseInt(node)).toBeGreaterThanOrEqual(26);
      expect(version).not.toBe(own.devDependencies["@pulumi/pulumi"]);
    });

    test("init writes a project in which pulumi up builds an image that runs", async () => {
      await succeed(cli, "init");
      await succeed(cli, "validate", "device.yaml");
      const again = await execute(cli, ["init"], { cwd: project, env });
      expect(again.stderr).toContain("Pulumi.yaml exists");

      writeFiles(project, { "device.yaml": { extends: baseSpec } });
      await succeed("pulumi", "stack", "init", "dev");
      await succeed("pulumi", "config", "set", "droidkiln:bootTimeout", bootTimeout);
      await succeed("pulumi", "up", "--yes", "--skip-preview");
      const location = await succeed("pulumi", "stack", "output", "location");
      expect(existsSync(join(location, "manifest.json"))).toBe(true);
      expect(JSON.parse(await succeed(cli, "build", "device.yaml", "--json"))).toMatchObject({
        location,
      });

      await succeed(cli, "start", location);
      onTestFinished(async () => void (await succeed(cli, "stop")));
      expect(await succeed(cli, "observe")).toMatch(/@e\d/);
    });

    test("a project that init writes in another folder gets droidkiln from the same source", async () => {
      await succeed(cli, "init", "more");
      const [outer, inner] = [".", "more"].map(
        (folder) => readJson(project, folder, "package.json").dependencies.droidkiln,
      );
      expect(inner).toBe(outer.replace(/^file:/, "file:../"));
    });

    test("the components and the client have types", async () => {
      const wrong = program.replace("count: 2", 'count: "2"').replace("target:", "traget:");
      writeFiles(project, { "right.mts": program, "wrong.mts": wrong });
      const flags = "--noEmit --strict --module nodenext --target esnext --types node".split(" ");
      const tsc = packagePath("node_modules/.bin/tsc");
      const { stdout } = await execute(tsc, [...flags, "right.mts", "wrong.mts"], { cwd: project });
      expect(stdout.match(/^\S+?(?=\()/gm), stdout).toEqual(["wrong.mts", "wrong.mts"]);
    });

    test("importing the client loads no other package, and little of this one", () =>
      expectLightClient(project, join(project, "node_modules/droidkiln/dist"), env));
  });
