import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, stat, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { cachePath } from "../../../scripts/setup/cache.ts";
import { findProgram } from "../../../scripts/setup/find-program.ts";
import * as official from "../../../scripts/setup/pulumi.ts";

const here = import.meta.dirname;
const sources = {
  "pulumi-language-nodejs": "language-host.ts",
  "pulumi-resource-command": "command-provider.ts",
};
type Plugin = keyof typeof sources;

const day = 24 * 3_600_000;
const officialOnly = () => process.env.DROIDKILN_OFFICIAL_PLUGINS === "1";

/** The plugins on PATH that are stand-ins. */
export function standInsOnPath(searchPath?: string): Plugin[] {
  const plugins = Object.keys(sources) as Plugin[];
  return plugins.filter((name) => findProgram(name, searchPath)?.includes("/stand-in/plugins/"));
}

/** Bundles a plugin into a folder of its own, so that either can go on PATH without the other. */
export async function bundlePlugin(name: Plugin): Promise<string> {
  const hash = createHash("sha256");
  for (const file of [...(await readdir(here)).sort(), "../../../package-lock.json"]) {
    hash.update(await readFile(join(here, file)));
  }
  const path = cachePath("stand-in", "plugins", `${name}-${hash.digest("hex").slice(0, 16)}`, name);
  if (existsSync(path)) return dirname(path);
  const { build } = await import("esbuild");
  // The SDK's stubs work only with the SDK's own version of protobuf.
  const fromSdk = createRequire(createRequire(import.meta.url).resolve("@pulumi/pulumi"));
  const { outputFiles } = await build({
    entryPoints: [join(here, sources[name])],
    bundle: true,
    minify: true,
    write: false,
    platform: "node",
    alias: { "google-protobuf": dirname(fromSdk.resolve("google-protobuf/package.json")) },
    external: ["*.node", "cpu-features"],
    banner: { js: "#!/usr/bin/env node" },
    logLevel: "error",
  });
  await mkdir(dirname(path), { recursive: true });
  // The cache may lie below a package.json that says "module".
  await writeFile(join(dirname(path), "package.json"), '{ "type": "commonjs" }\n');
  await writeFile(`${path}.${process.pid}`, outputFiles[0]!.contents, { mode: 0o755 });
  await rename(`${path}.${process.pid}`, path);
  return dirname(path);
}

/** Pulumi retries a download for a while, so a failure is remembered for a day. */
async function getCommandPlugin(pulumi: official.Pulumi, say: (line: string) => void) {
  if (official.hasCommandPlugin()) return true;
  if (officialOnly()) return official.ensureCommandPlugin(pulumi, say).then(() => true);
  const note = cachePath("stand-in", "command-plugin-unavailable");
  const failed = await stat(note).catch(() => undefined);
  if (failed && Date.now() - failed.mtimeMs < day) return false;
  try {
    await official.ensureCommandPlugin(pulumi, say);
    return true;
  } catch (error) {
    await mkdir(dirname(note), { recursive: true });
    await writeFile(note, `${error}\n`);
    return false;
  }
}

/** Gets Pulumi and its plugins, official where they can be had. Returns the folders for PATH. */
export async function pulumiFolders(say: (line: string) => void): Promise<string[]> {
  const pulumi = await official.ensurePulumi(say);
  const missing: Plugin[] = [];
  if (!official.hasLanguageHost(pulumi)) missing.push("pulumi-language-nodejs");
  if (!(await getCommandPlugin(pulumi, say))) missing.push("pulumi-resource-command");
  const standIns = [...missing, ...standInsOnPath()];
  if (officialOnly() && standIns.length > 0) {
    throw new DroidkilnError(
      "PLUGIN_UNAVAILABLE",
      `DROIDKILN_OFFICIAL_PLUGINS is set, but ${standIns.join(" and ")} would be a stand-in.`,
      "Put an official release of Pulumi on PATH: https://www.pulumi.com/docs/install/",
    );
  }
  return [...(await Promise.all(missing.map(bundlePlugin))), pulumi.binDir];
}
