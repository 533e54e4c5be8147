import { DroidkilnError } from "../../schemas/errors.ts";
import { effectiveHardware, footprintOf } from "../../schemas/footprint.ts";
import type { Machine } from "../../schemas/generated/machine.ts";
import { usesKvm } from "../../schemas/emulator-flags.ts";
import type { MachineNeeds } from "./provider.ts";

export type MachineSize = Pick<MachineNeeds, "cores" | "memoryMib">;

/** One device, with room for the system and the SDK, its saved memory, and the stages' copies of its disk. */
export function needsOf(machine: Machine): MachineNeeds {
  const { cores, memoryMib, diskMib } = effectiveHardware(machine);
  return {
    // The emulator refuses a host with one core.
    cores: Math.max(cores, 2),
    memoryMib: footprintOf(machine).memoryMib,
    diskGib: Math.ceil(13 + (memoryMib + 2.5 * diskMib) / 1024),
    kvm: usesKvm(machine),
  };
}

/** The image is on the disk once. Each further device adds what it may write, and its checkpoints. */
export function needsFor(devices: number, one: MachineNeeds): MachineNeeds {
  return {
    kvm: one.kvm,
    cores: one.cores * devices,
    memoryMib: one.memoryMib * devices,
    diskGib: one.diskGib + (devices - 1) * Math.ceil(one.diskGib / 2),
  };
}

const fits = (size: MachineSize, needs: MachineSize): boolean =>
  size.cores >= needs.cores && size.memoryMib >= needs.memoryMib;

const describe = ({ cores, memoryMib }: MachineSize): string =>
  `${cores} CPUs and ${memoryMib} MiB`;

/** The fewest CPUs that do, in a series that has 4 GiB for each. */
export function fewestCores(offered: number[], needs: MachineSize): number {
  const found = offered.find((cores) => fits({ cores, memoryMib: cores * 4096 }, needs));
  if (found !== undefined) return found;
  throw new DroidkilnError(
    "MACHINE_TOO_SMALL",
    `No default machine type has ${describe(needs)}.`,
    "Name a machineType, or put fewer devices on each VM.",
  );
}

export function requireFit(machineType: string, size: MachineSize, needs: MachineSize): void {
  if (fits(size, needs)) return;
  throw new DroidkilnError(
    "MACHINE_TOO_SMALL",
    `${machineType} has ${describe(size)}, and ${describe(needs)} are needed.`,
    "Name a larger machineType, or leave it out to get the smallest that fits.",
  );
}

export function cannotRun(machineType: string, reason: string, choices: string): DroidkilnError {
  return new DroidkilnError(
    "MACHINE_CANNOT_NEST",
    `${machineType} cannot run the emulator: ${reason}.`,
    `Set machineType to ${choices}, or leave it out.`,
  );
}
