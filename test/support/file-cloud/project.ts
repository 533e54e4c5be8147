// A Pulumi project that builds on the file cloud, with its backend named in Pulumi.yaml.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { build } from "esbuild";
import { parse } from "yaml";
import { packagePath } from "../../../schemas/package-root.ts";
import { scratchFolder, writeFiles } from "../project.ts";
import { PLAINLY, runPulumi, tryPulumi } from "../pulumi.ts";

export const PASSWORD = "hunter2-hunter2";
export const UP = ["up", "--yes", "--skip-preview"];

export async function fileCloudProject() {
  const cwd = scratchFolder();
  const cloud = join(cwd, "cloud");
  const env = { DROIDKILN_HOME: join(cwd, "home"), PULUMI_BACKEND_URL: undefined };
  const options = { cwd, env };
  await build({
    entryPoints: ["driver", "program", "provider"].map((name) => join(import.meta.dirname, name)),
    outdir: cwd,
    outExtension: { ".js": ".mjs" },
    ...{ bundle: true, platform: "node", format: "esm", external: ["@pulumi/*", "ssh2"] },
    banner: {
      js: 'import { createRequire as made } from "node:module"; const require = made(import.meta.url);',
    },
    define: { "import.meta.dirname": JSON.stringify(packagePath("dist")) },
  });
  symlinkSync(packagePath("node_modules"), join(cwd, "node_modules"));
  for (const folder of ["state", "cloud/vms", "cloud/images"])
    mkdirSync(join(cwd, folder), { recursive: true });
  const runtime = { name: "nodejs", options: { typescript: false } };
  const spec = { extends: packagePath("images/android-15.yaml"), name: "shop" };
  writeFiles(cwd, {
    "package.json": '{ "type": "module" }',
    "Pulumi.yaml": {
      name: "shop",
      runtime,
      main: "program.mjs",
      backend: { url: "file://./state" },
    },
    "shop.yaml": spec,
    "shop.lock.json": readFileSync(packagePath("images/android-15.lock.json")),
    "cloud/journal": "",
  });

  const attempt = (...args: string[]) => tryPulumi(args, options);
  const pulumi = async (...args: string[]) => (await runPulumi(args, options)).output;
  await pulumi("stack", "init", "dev");
  await pulumi("config", "set", "--secret", "files:password", PASSWORD);
  const stackFile = parse(readFileSync(join(cwd, "Pulumi.dev.yaml"), "utf8"));

  /** Replaces what an earlier call set. */
  function configure(config: object = {}, specChanges: object = {}) {
    const fixed = {
      "droidkiln:spec": "shop.yaml",
      "droidkiln:acceptLicenses": ["android-sdk-license"],
      "files:folder": cloud,
    };
    writeFiles(cwd, {
      "Pulumi.dev.yaml": { ...stackFile, config: { ...stackFile.config, ...fixed, ...config } },
      "shop.yaml": { ...spec, ...specChanges },
    });
  }
  configure();

  const plain = (name: string) => name.replace(/^droidkiln-|-[0-9a-f]{8,}$/g, "");
  return {
    ...{ cwd, cloud, options, attempt, pulumi, configure },
    vms: () => readdirSync(join(cloud, "vms")),
    images: () => readdirSync(join(cloud, "images")).map(plain).sort(),
    builderStacks: () =>
      readdirSync(join(cwd, "state/.pulumi/stacks/droidkiln-vm")).filter((name) =>
        /^builder-.*\.json$/.test(name),
      ),
    /** What has happened since the last call, with no hashes in the names. */
    journal() {
      const lines = readFileSync(join(cloud, "journal"), "utf8").split("\n").filter(Boolean);
      writeFileSync(join(cloud, "journal"), "");
      return lines.map((line) => line.split(" ").map(plain).join(" "));
    },
    fault(name?: string) {
      rmSync(join(cloud, "hanging"), { force: true });
      if (name) writeFileSync(join(cloud, "fault"), name);
      else rmSync(join(cloud, "fault"), { force: true });
    },
    /** `pulumi up` in a process group of its own, as a terminal would run it. */
    startUp() {
      const settings = { cwd, env: { ...process.env, ...env }, detached: true };
      const child = spawn("pulumi", [...UP, ...PLAINLY], settings);
      const output = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
      return { pid: child.pid, ended: output.then(([out, err]) => out + err) };
    },
  };
}
