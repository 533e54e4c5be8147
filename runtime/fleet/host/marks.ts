// A fleet's bundle devices are recorded like those of `droidkiln start`. A mark tells them apart.
import { join } from "node:path";
import type { Device } from "../../devices/driver.ts";
import { FLEET_MARK, listDevices } from "../../devices/registry.ts";
import { readIfPresent } from "../../host/files.ts";
import type { Slot } from "./runner.ts";

/** Stored in the device's folder. */
export interface Mark extends Slot {
  version: 1;
  fleet: string;
  bootTimeoutMs?: number;
}

export interface Marked {
  device: Device;
  mark: Mark;
}

export const markOf = ({ folder }: Device): Promise<Mark | undefined> =>
  readIfPresent<Mark>(join(folder, FLEET_MARK));

/** The devices of one fleet, or of all. */
export async function markedDevices(home: string, fleet?: string): Promise<Marked[]> {
  const all = await Promise.all(
    (await listDevices(home)).map(async (device) => ({ device, mark: await markOf(device) })),
  );
  return all.filter(
    (each): each is Marked =>
      each.mark !== undefined && each.mark.fleet === (fleet ?? each.mark.fleet),
  );
}
