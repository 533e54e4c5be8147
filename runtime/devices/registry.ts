import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, DroidkilnError } from "../../schemas/errors.ts";
import type { DeviceRecord } from "../../schemas/generated/device.ts";
import { suggest } from "../../schemas/nearest.ts";
import { imageOutput, type Claim } from "../../schemas/stages.ts";
import { readStored } from "../../schemas/stored.ts";
import { withLock } from "../host/file-lock.ts";
import { namesIn, remove, writeJson } from "../host/files.ts";
import { addClaim, removeClaim } from "../provision/store/claims.ts";
import { withOutputLock } from "../provision/store/outputs.ts";
import type { Device } from "./driver.ts";
import { driverOf } from "./drivers.ts";

const RECORD_FILE = "device.json";
/** In the folder of a device that belongs to a fleet. */
export const FLEET_MARK = "fleet.json";
/** Another command may be in the middle of a slow stop. */
const LOCK_TIMEOUT_MS = 20 * 60_000;

const folderOf = (home: string, name: string): string => join(home, "devices", name);

function claimOf({ name, image }: DeviceRecord): Claim {
  return {
    version: 1,
    output: imageOutput(image),
    token: `device-${name}`,
    owner: `device:${name}`,
  };
}

/** Its fleet would start it again, so only the fleet removes it. */
export function isFleetDevice({ folder }: Device): boolean {
  return existsSync(join(folder, FLEET_MARK));
}

/** Whoever launches, stops or forgets a device holds its lock. */
export function withDeviceLock<T>(home: string, name: string, work: () => Promise<T>): Promise<T> {
  const file = join(home, "locks", `device@${name}.lock`);
  return withLock(file, { timeoutMs: LOCK_TIMEOUT_MS }, work);
}

export function readDevice(home: string, name: string): Device | undefined {
  const folder = folderOf(home, name);
  try {
    return { ...readStored("device", join(folder, RECORD_FILE)), name, folder };
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    if (!(error instanceof DroidkilnError) || error.code !== "FILE_DAMAGED") throw error;
    throw new DroidkilnError(
      error.code,
      error.message,
      `Delete ${folder}, and the device with it.`,
    );
  }
}

export async function listDevices(home: string): Promise<Device[]> {
  return (await namesIn(join(home, "devices")))
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .flatMap((name) => readDevice(home, name) ?? []);
}

/** With no name, the only device that runs, or else the only one there is. */
export async function findDevice(home: string, name?: string): Promise<Device> {
  const all = await listDevices(home);
  let found = all.filter((device) => name === undefined || device.name === name);
  if (found.length > 1) {
    const alive = await Promise.all(found.map((device) => driverOf(device).isAlive(device)));
    if (alive.includes(true)) found = found.filter((_, index) => alive[index]);
  }
  const namesOf = (devices: Device[]): string[] => devices.map((device) => device.name);
  if (found.length > 1) {
    const message = `There are ${found.length} devices: ${namesOf(found).join(", ")}.`;
    throw new DroidkilnError("DEVICE_AMBIGUOUS", message, "Name the one that you mean.");
  }
  if (found[0]) return found[0];
  throw new DroidkilnError(
    "DEVICE_NOT_FOUND",
    name === undefined
      ? "There is no device."
      : `There is no device "${name}".${suggest(name, namesOf(all))}`,
    "`droidkiln devices` lists them, and `droidkiln start IMAGE` starts one.",
  );
}

/** Records a device, and claims its image so that `destroy` and `prune` leave it. */
export async function registerDevice(
  home: string,
  record: DeviceRecord,
  imageFolder: string,
): Promise<Device> {
  const [folder, claim] = [folderOf(home, record.name), claimOf(record)];
  await withOutputLock(home, claim.output, async () => {
    if (record.target !== "docker" && !existsSync(imageFolder)) {
      const message = `The image ${record.image} has just been removed.`;
      throw new DroidkilnError("IMAGE_NOT_FOUND", message, "Build or import it again.");
    }
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeJson(join(folder, RECORD_FILE), record);
    await addClaim(home, claim);
  });
  return { ...record, folder };
}

/** Removes a stopped device and its data, and never its image. The record goes last, so a rerun finishes. */
export async function forgetDevice(home: string, device: Device): Promise<void> {
  await driverOf(device).discard?.(device);
  for (const name of await namesIn(device.folder))
    if (name !== RECORD_FILE) await remove(join(device.folder, name));
  const claim = claimOf(device);
  await withOutputLock(home, claim.output, () => removeClaim(home, claim));
  await remove(device.folder);
}

/** Forgets the devices whose server has died, except persistent ones and a fleet's. Returns their names. */
export async function forgetDeadDevices(
  home: string,
  { dryRun }: { dryRun?: boolean } = {},
): Promise<string[]> {
  const isDead = async (device: Device): Promise<boolean> =>
    !device.persistent && !isFleetDevice(device) && !(await driverOf(device).isAlive(device));
  const forgotten: string[] = [];
  for (const listed of await listDevices(home)) {
    if (!(await isDead(listed))) continue;
    await withDeviceLock(home, listed.name, async () => {
      // It may have been in the middle of its launch.
      const device = readDevice(home, listed.name);
      if (!device || !(await isDead(device))) return;
      if (!dryRun) await forgetDevice(home, device);
      forgotten.push(device.name);
    });
  }
  return forgotten;
}
