import type { Machine } from "../../../schemas/generated/machine.ts";

export const system = "system-images;android-35;google_apis;x86_64";

export const machineWith = (changes: Partial<Machine> = {}): Machine => ({
  version: 1,
  engine: "emulator",
  system: { id: system, api: 35, root: true, launcher: true, touch: true, drawing: true },
  screen: { width: 540, height: 1200, density: 210 },
  memoryMib: 2560,
  cores: 2,
  diskMib: 6144,
  offline: false,
  flags: [],
  kernelArguments: [],
  config: {},
  ...changes,
});
