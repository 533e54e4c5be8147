import { DroidkilnError } from "../../../schemas/errors.ts";

export function requireEmulatorHost(arch: string): void {
  if (["x64", "x86_64", "amd64"].includes(arch)) return;
  throw new DroidkilnError(
    "HOST_UNSUPPORTED",
    `Google publishes no emulator for Linux on ${arch}.`,
    "Use an x86-64 host, or a system that QEMU runs anywhere: `system: android-x86-9` or `bliss-16`.",
  );
}
