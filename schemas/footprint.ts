// How large a device really is. The engine, the caps and every capacity check go by this.
import type { Machine } from "./generated/machine.ts";

export type Hardware = Pick<Machine, "memoryMib" | "cores" | "diskMib">;

/** For the engine itself and the server, and for the emulator also X. */
const OVERHEAD_MIB = { qemu: 384, emulator: 2048 };

function leastMemoryMib({ screen, system }: Machine): number {
  // A preview has a code name in place of its level, and is the newest.
  const { id, api = Infinity } = system;
  if (id.includes("-tv;")) return 1024;
  if (api >= 33 && screen.width * screen.height >= 3_000_000) return 3072;
  return api >= 34 ? 2560 : api >= 29 ? 2048 : api >= 26 ? 1536 : 1024;
}

/** What the guest gets. The emulator would make these changes itself, and quietly. */
export function effectiveHardware(machine: Machine): Hardware {
  const { memoryMib, cores, diskMib } = machine;
  if (machine.engine === "qemu") return { memoryMib, cores, diskMib };
  return {
    memoryMib: Math.max(memoryMib, leastMemoryMib(machine)),
    cores: Math.min(cores, 6),
    diskMib: Math.max(diskMib, 6 * 1024),
  };
}

/** The most that one device takes of its host. An emulator can grow without end, and is held to it. */
export function footprintOf(machine: Machine): Pick<Hardware, "memoryMib" | "cores"> {
  const { cores, memoryMib } = effectiveHardware(machine);
  return { cores, memoryMib: memoryMib + OVERHEAD_MIB[machine.engine] };
}
