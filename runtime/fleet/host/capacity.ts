import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { availableParallelism, hostname } from "node:os";
import { dirname } from "node:path";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { footprintOf } from "../../../schemas/footprint.ts";
import type { Machine } from "../../../schemas/generated/machine.ts";
import { formatBytes, MIB } from "../../../schemas/sizes.ts";
import { freeBytes } from "../../host/free-space.ts";
import { usableMemoryBytes } from "../../host/memory.ts";
import type { Room } from "./runner.ts";

/** For the host's own system. */
const RESERVED_MIB = 512;
/** Most devices idle most of the time. */
const GUEST_CORES_PER_CORE = 8;
/** For what a holder writes. A disk grows as it is used. */
const DISK_BYTES_EACH = 1024 * MIB;

export interface Demand {
  machine: Machine;
  count: number;
  /** How many of them do not exist yet. */
  added: number;
  overcommit: number;
}

const nearestFolder = (path: string): string =>
  existsSync(path) ? path : nearestFolder(dirname(path));

/** What this machine has, for devices whose disks are in `folder`. */
export async function roomHere(folder: string): Promise<Room> {
  const boot = await readFile("/proc/sys/kernel/random/boot_id", "utf8").catch(() => "");
  return {
    identity: [hostname(), boot, folder].join(" "),
    cores: availableParallelism(),
    memoryMib: usableMemoryBytes() / MIB,
    takenMib: 0,
    freeDiskBytes: await freeBytes(nearestFolder(folder)),
  };
}

/** Throws unless the host can carry the devices. */
export function requireCapacity(room: Room, { machine, count, added, overcommit }: Demand): void {
  const each = footprintOf(machine);
  const memoryMib = Math.max((room.memoryMib - RESERVED_MIB) * overcommit - room.takenMib, 0);
  const size = (mib: number): string => formatBytes(mib * MIB);
  const others =
    room.takenMib > 0 ? `, of which other devices may take ${size(room.takenMib)}` : "";
  const overcommitting = "or raise `overcommit` if the devices seldom use all that they may";
  const limits = [
    {
      most: memoryMib / each.memoryMib,
      cause: `each may take ${size(each.memoryMib)} of memory, and it has ${size(room.memoryMib)}${others}`,
      remedy: overcommitting,
    },
    {
      most: (room.cores * GUEST_CORES_PER_CORE * overcommit) / each.cores,
      cause: `each has ${each.cores} cores, and each of its ${room.cores} carries ${GUEST_CORES_PER_CORE}`,
      remedy: overcommitting,
    },
    {
      most: count - added + (room.freeDiskBytes ?? Infinity) / DISK_BYTES_EACH,
      cause: `each new one needs ${formatBytes(DISK_BYTES_EACH)} of disk, and ${formatBytes(room.freeDiskBytes ?? 0)} is free`,
      remedy: "or free some space",
    },
  ];
  const { most, cause, remedy } = limits.reduce((a, b) => (b.most < a.most ? b : a));
  if (count <= most) return;
  throw new DroidkilnError(
    "FLEET_TOO_LARGE",
    `The host has room for ${Math.floor(most)} devices, not ${count}: ${cause}.`,
    `Lower the count, add a host, ${remedy}.`,
  );
}
