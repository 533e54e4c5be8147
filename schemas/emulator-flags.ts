import type { Machine } from "./generated/machine.ts";

/** The emulator's own flags, spelled one way. What follows -qemu is QEMU's. */
export function flagNames({ flags }: Machine): string[] {
  const own = flags.includes("-qemu") ? flags.slice(0, flags.indexOf("-qemu")) : flags;
  return own.map((flag) => /^--?(.*)/.exec(flag)?.[1]?.replaceAll("_", "-") ?? "");
}

export function usesKvm(machine: Machine): boolean {
  return !flagNames(machine).some(
    (name, index) =>
      name === "no-accel" || (name === "accel" && machine.flags[index + 1] === "off"),
  );
}
