import { existsSync } from "node:fs";
import { lstat, realpath, truncate } from "node:fs/promises";
import { join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import { vmPaths, type CaptureKind } from "../../schemas/vm.ts";
import { engineStillRunning } from "../engines/errors.ts";
import { namesIn, remove, writeJson } from "../host/files.ts";
import { run } from "../host/run.ts";
import { filesIn } from "../provision/store/contents.ts";
import { hostKeyFiles, MACHINE_ID, readIdentity } from "./identity.ts";
import { readInstalled, writeUnits } from "./install.ts";
import { JOB_UNITS } from "./jobs.ts";
import { hostPaths, unitNames } from "./layout.ts";
import { androidProcesses } from "./processes.ts";
import { liveUnits, stopUnits, systemctl } from "./systemctl.ts";
import { hostKeysUnit, TARGET_UNITS } from "./units.ts";

const SLOW = { timeoutMs: 30 * 60_000 };

/** What a machine learns of itself, and would pass on to every copy. */
const OWN_STATE = [
  ...["/var/lib/systemd/random-seed", "/var/lib/systemd/credential.secret"],
  ...["/var/lib/cloud", "/run/cloud-init", "/var/lib/dhcp"],
];

const pathsIn = async (folder: string): Promise<string[]> =>
  (await namesIn(folder)).map((name) => join(folder, name));

async function regularFilesAt(path: string): Promise<string[]> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats?.isFile() ? [path] : [];
  const below = (await filesIn(path)).map((name) => regularFilesAt(join(path, name)));
  return (await Promise.all(below)).flat();
}

/** A disk image also holds the blocks of deleted files, so secrets are overwritten. Folders stay. */
async function shred(paths: string[]): Promise<void> {
  const files = (await Promise.all(paths.map(regularFilesAt))).flat();
  if (files.length > 0)
    await run("shred", ["-n", "0", "--zero", "--remove=unlink", "--", ...files], SLOW);
}

async function requireCapturable(kind: CaptureKind): Promise<void> {
  if (!existsSync(hostPaths.throwaway)) {
    const hint = "Build with a provider that makes a VM of its own, such as qcow2.";
    throw new DroidkilnError(
      "NOT_A_BUILDER",
      "This machine is not a builder, so it is never scrubbed.",
      hint,
    );
  }
  const installed = (await readInstalled()) !== undefined;
  if (installed !== (kind === "final")) {
    const message = `A ${kind} capture needs ${installed ? "no" : "an"} installed image.`;
    throw new DroidkilnError("CAPTURE_REFUSED", message, "Build again.");
  }
}

async function requireStopped(): Promise<void> {
  await stopUnits(...TARGET_UNITS);
  const [job] = await liveUnits(JOB_UNITS);
  if (job) throw engineStillRunning(`${job} has not finished.`);
  const processes = await androidProcesses();
  if (processes.length > 0) throw engineStillRunning(`process ${processes.join(", ")} is alive.`);
}

async function removeBuildFiles(kind: CaptureKind): Promise<void> {
  const kept = kind === "final" ? ["images"] : ["stages"];
  for (const name of await namesIn(vmPaths.home))
    if (!kept.includes(name)) await remove(join(vmPaths.home, name));
  const links = [vmPaths.runtime, vmPaths.server].filter(existsSync);
  const used = await Promise.all(links.map((link) => realpath(link)));
  for (const bundle of await pathsIn(hostPaths.bundles))
    if (!used.includes(bundle)) await remove(bundle);
  for (const folder of [hostPaths.jobs, hostPaths.devices, hostPaths.exchange])
    await remove(folder);
}

async function removeSecrets(): Promise<void> {
  const homes = ["/root", ...(await pathsIn("/home"))];
  const logins = homes.flatMap((home) => [".ssh", ".bash_history"].map((name) => join(home, name)));
  // It would write a new seed at shutdown.
  await stopUnits("systemd-random-seed.service");
  await shred([
    vmPaths.config,
    hostPaths.https,
    ...OWN_STATE,
    ...logins,
    ...(await hostKeyFiles()),
  ]);
  const cloudInit = ["instance", "instances"].map((name) => `/var/lib/cloud/${name}`);
  for (const path of [vmPaths.config, hostPaths.https, ...cloudInit]) await remove(path);
  // An empty one is filled at boot. D-Bus's copy, unless it is a link, would be what fills it.
  await shred(["/var/lib/dbus/machine-id"]);
  await truncate(MACHINE_ID);
}

async function removeLogs(): Promise<void> {
  // The journal stays in memory from here on, so not even the shutdown writes to the disk.
  for (const step of ["--relinquish-var", "--rotate", "--vacuum-time=1us"])
    await run("journalctl", [step]);
  for (const folder of await pathsIn("/var/log/journal")) await remove(folder);
  for (const file of await regularFilesAt("/var/log")) await truncate(file);
}

/** Leaves a builder with nothing that two machines must not share. If it refuses, nothing is removed. */
export async function prepareCapture(kind: CaptureKind): Promise<void> {
  await requireCapturable(kind);
  await requireStopped();
  await writeJson(hostPaths.captured, { version: 1, identity: await readIdentity() });
  await writeUnits({ [unitNames.hostKeys]: hostKeysUnit });
  await systemctl("enable", unitNames.hostKeys);
  await removeLogs();
  await removeBuildFiles(kind);
  await removeSecrets();
  await remove(hostPaths.throwaway);
  await run("sync", [], SLOW);
  // Where the disk can forget free blocks, the image is smaller.
  await run("fstrim", ["/"], SLOW).catch(() => undefined);
}
