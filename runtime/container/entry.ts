// What a device's container does before its supervisor starts.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { prepareServices } from "../display/prepare.ts";
import { planServices } from "../display/services.ts";
import { renderSupervisord } from "../display/supervisord.ts";
import { readManifest } from "../provision/images.ts";
import { refuseForeignSettings } from "./foreign-settings.ts";
import { paths, SERVER_PORT, STOP_SECONDS } from "./layout.ts";

const CONFIG_FILE = `${paths.run}/supervisord.conf`;

/** Its arguments go to the device server. */
export const ENTRY = [
  ...["sh", "-c"],
  `node ${paths.runtime} container-prepare ${paths.state} "$@" && exec supervisord -c ${CONFIG_FILE}`,
  "droidkiln",
];

/** The supervisor then replaces a device that has failed. */
export const DEFAULT_ARGUMENTS = ["--exit-on-failure"];

/** Not :0, which a desktop has if the container shares its host's network. */
const DISPLAY_NUMBER = 99;

async function isMountPoint(path: string): Promise<boolean> {
  const mounts = (await readFile("/proc/self/mountinfo", "utf8")).split("\n");
  return mounts.some((line) => line.split(" ")[4] === path);
}

export async function prepareContainer(
  serverArguments: string[],
  report: (line: string) => void,
): Promise<void> {
  refuseForeignSettings(process.env);
  const manifest = readManifest(paths.image);
  const { DROIDKILN_FLEET_KEYS: keys, DROIDKILN_FLEET_KEYS_FILE: keysFile } = process.env;
  // A fleet keeps no device, though its pods have a volume there.
  const isInFleet = Boolean(keys ?? keysFile);
  const persistent = !isInFleet && (await isMountPoint(paths.state));
  const plan = planServices({
    manifest,
    server: [
      ...["node", paths.server, "serve", "--image", paths.image, "--state", paths.state],
      // Only a published port leads here.
      ...["--listen", "0.0.0.0", "--port", String(SERVER_PORT)],
      ...(persistent ? ["--persistent"] : []),
      ...serverArguments,
    ],
    serverStopSeconds: STOP_SECONDS - 10,
    runFolder: paths.run,
    displayNumber: DISPLAY_NUMBER,
  });
  await mkdir(paths.run, { recursive: true, mode: 0o700 });
  await prepareServices(plan);
  await writeFile(CONFIG_FILE, renderSupervisord(plan.services));
  if (isInFleet) return;
  report(
    persistent
      ? `${manifest.id} is persistent: it keeps its data in the volume at ${paths.state}.`
      : `${manifest.id} is ephemeral: each start is a new device. A volume at ${paths.state} makes it persistent.`,
  );
  report(`For a sign-in link, run: docker exec ${hostname()} sign-in`);
}
