import { DroidkilnError } from "../../schemas/errors.ts";
import type { MachineNeeds } from "./provider.ts";

export type MachineSize = Pick<MachineNeeds, "cores" | "memoryMib">;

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
