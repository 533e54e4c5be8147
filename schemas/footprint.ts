import type { Machine } from "./generated/machine.ts";

/** For the engine itself and the server, and for the emulator also X. */
const OVERHEAD_MIB = { qemu: 384, emulator: 2048 };

/** The most that one device takes of its host. */
export function footprintOf({ engine, memoryMib, cores }: Machine): {
  cores: number;
  memoryMib: number;
} {
  return { cores, memoryMib: memoryMib + OVERHEAD_MIB[engine] };
}
