import { mkdir, rename, symlink, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { sha256OfFile } from "../../schemas/hash.ts";
import { cachePath } from "../../scripts/setup/cache.ts";
import { checkoutPath } from "../../scripts/setup/checkout.ts";
import { installPackages, qemuTargetPrograms } from "../../scripts/setup/system-packages.ts";
import { runInForeground, say } from "../../scripts/setup/terminal.ts";
import { droidkilnFolder } from "../../scripts/setup/droidkiln-command.ts";
import { buildIso } from "./iso/build.ts";
import { startMirror } from "./mirror.ts";
import { standInPackages } from "./packages.ts";
import { pulumiFolders, standInsOnPath } from "./pulumi/plugins.ts";
import { buildSdkRepository } from "./sdk/build.ts";

const origin = "https://stand-in.invalid/";
const sdkRepository = "https://dl.google.com/android/repository/";

export interface StandIn {
  spec: string;
  /** Holds android-x86.iso and bliss.iso. */
  folder: string;
  searchPath: string;
  /** Maps each upstream URL to the folder that is served for it. */
  served: Record<string, string>;
}

/** Another run may be reading the file, so it is replaced in one step. */
async function replace(path: string, make: (temporary: string) => Promise<void>): Promise<string> {
  await mkdir(dirname(path), { recursive: true });
  await make(`${path}.${process.pid}`);
  await rename(`${path}.${process.pid}`, path);
  return path;
}

/** Installs and builds whatever is missing. After that it needs no network. */
export async function prepareStandIn(): Promise<StandIn> {
  await installPackages({ ...qemuTargetPrograms, ...standInPackages }, say);
  const programs = [await droidkilnFolder(), ...(await pulumiFolders(say))];
  const cache = cachePath();
  const isos = {
    "android-x86.iso": await buildIso(cache, "android-x86"),
    "bliss.iso": await buildIso(cache, "bliss"),
  };
  const hashes = Object.values(isos).map((iso) => sha256OfFile(iso));
  // A new ISO gets a new folder, so that no old lock file lies beside its spec.
  const folder = cachePath("stand-in", "served", hashes.map((hash) => hash.slice(0, 12)).join("-"));
  for (const [name, iso] of Object.entries(isos)) {
    await replace(join(folder, name), (path) => symlink(iso, path));
  }
  const system = `{ iso: "${origin}android-x86.iso", sha256: "${hashes[0]}" }`;
  const spec = await replace(join(folder, "stand-in.yaml"), (path) =>
    writeFile(path, `name: stand-in\nsystem: ${system}\nmemory: 1G\ncores: 1\n`),
  );
  const searchPath = [...programs, process.env.PATH].join(delimiter);
  const served = { [origin]: folder, [sdkRepository]: await buildSdkRepository(cache) };
  return { spec, folder, searchPath, served };
}

async function pulumiDefaults(): Promise<NodeJS.ProcessEnv> {
  const backend = cachePath("stand-in", "backend");
  await mkdir(backend, { recursive: true });
  return {
    PULUMI_BACKEND_URL: `file://${backend}`,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    // Even an empty passphrase would win over the caller's file.
    ...(!process.env.PULUMI_CONFIG_PASSPHRASE_FILE && { PULUMI_CONFIG_PASSPHRASE: "" }),
  };
}

/** Runs a command while the mirror is up. Returns its exit status. */
export async function runWithStandIn(standIn: StandIn, command: string[], cwd = checkoutPath()) {
  const plugins = standInsOnPath(standIn.searchPath);
  if (plugins.length > 0) say(`Stand-ins, not Pulumi's official plugins: ${plugins.join(", ")}.`);
  const routeOf = (url: string) => url.replace("https:/", "");
  const mirror = await startMirror(
    Object.fromEntries(Object.entries(standIn.served).map(([url, dir]) => [routeOf(url), dir])),
  );
  const pairs = Object.keys(standIn.served).map((url) => `${url}=${mirror.url}${routeOf(url)}`);
  const env = {
    ...(await pulumiDefaults()),
    ...process.env,
    PATH: standIn.searchPath,
    PWD: cwd,
    DROIDKILN_MIRROR: [...pairs, process.env.DROIDKILN_MIRROR ?? ""].join(" ").trim(),
    STAND_IN_SPEC: standIn.spec,
    STAND_IN_DIR: standIn.folder,
  };
  try {
    return await runInForeground(command, { cwd, env });
  } finally {
    await mirror.close();
  }
}
