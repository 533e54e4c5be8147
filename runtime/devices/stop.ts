import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { Device } from "./driver.ts";
import { driverOf } from "./drivers.ts";
import { forgetDevice, readDevice, withDeviceLock } from "./registry.ts";

export interface Stopped {
  name: string;
  wasRunning: boolean;
  /** Android powered off in order. */
  clean: boolean;
  /** Its data is still there, for the next start under this name. */
  kept: boolean;
  /** The folder with its logs, unless all went well. */
  logs?: string;
}

export interface StopOptions {
  /** Also discards a persistent device. */
  remove?: boolean;
  /** Even after a clean stop. */
  keepLogs?: boolean;
}

export async function newLogFolder(home: string, name: string): Promise<string> {
  await mkdir(join(home, "failures"), { recursive: true });
  return mkdtemp(join(home, "failures", `${name}-`));
}

export async function saveLogs(home: string, device: Device): Promise<string> {
  const folder = await newLogFolder(home, device.name);
  await driverOf(device).saveLogs(device, folder);
  return folder;
}

export function stopDevice(home: string, device: Device, options: StopOptions): Promise<Stopped> {
  const { name } = device;
  return withDeviceLock(home, name, async () => {
    // Another command may have stopped it meanwhile, and a third have taken its name.
    if (readDevice(home, name)?.startedAt !== device.startedAt)
      return { name, wasRunning: false, clean: true, kept: false };
    const driver = driverOf(device);
    const wasRunning = await driver.isAlive(device);
    const clean = await driver.stop(device);
    const kept = device.persistent && !options.remove;
    // A full disk must not keep a device from being removed.
    const logs =
      options.keepLogs || (!clean && (wasRunning || !kept))
        ? await saveLogs(home, device).catch(() => undefined)
        : undefined;
    if (!kept) await forgetDevice(home, device);
    return { name, wasRunning, clean, kept, logs };
  });
}
