import { existsSync } from "node:fs";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Machine } from "../../../schemas/generated/machine.ts";
import { keyOf } from "../../../schemas/hash.ts";
import type { Child } from "../../host/child.ts";
import { finishesWithin } from "../../host/deadline.ts";
import { remove } from "../../host/files.ts";
import { hostCpu } from "../host-cpu.ts";
import { saveFailed, saveUnsupported, type Fit } from "../warm-state.ts";
import { usesKvm } from "../../../schemas/emulator-flags.ts";
import { emulatorFiles, QUICK_BOOT, SNAPSHOTS } from "./files.ts";

const SAVE_TIMEOUT_MS = 10 * 60_000;

const inAvd = (folder: string, ...names: string[]): string =>
  join(folder, emulatorFiles.avd, ...names);

/** The emulator compares much of this itself, but not the CPU, and a restore on another can hang. */
export async function fitOf(machine: Machine, version: string): Promise<Fit> {
  return {
    "engine build": `Android Emulator ${version}`,
    "machine type": machine.system.id,
    CPU: usesKvm(machine) ? await hostCpu() : "an emulated one",
    configuration: keyOf({ ...machine, system: null }),
  };
}

/** Supplies the two files that a -read-only emulator expects an earlier one to have left. */
export async function prepareReadOnly(folder: string): Promise<void> {
  // Otherwise it opens the shared overlays for writing, to put them in the snapshot's state.
  await writeFile(inAvd(folder, "read-snapshot.txt"), QUICK_BOOT);
  // It compares the snapshot's hardware with this file, which it does not write itself.
  const hardware = inAvd(folder, SNAPSHOTS, QUICK_BOOT, "hardware.ini");
  if (existsSync(hardware)) await copyFile(hardware, inAvd(folder, "hardware-qemu.ini"));
}

export const hasLoaded = (folder: string): boolean => existsSync(inAvd(folder, "snapshot.trace"));

interface Session {
  folder: string;
  child: Child;
  logFile: string;
  cleanedUp: Promise<void>;
}

/** The emulator exits with 0 whether or not it has saved, so its log and its files must tell. */
export async function saveAtExit(
  { folder, child, logFile, cleanedUp }: Session,
  shutDown: () => Promise<void>,
): Promise<void> {
  const description = inAvd(folder, SNAPSHOTS, QUICK_BOOT, "snapshot.pb");
  await remove(description);
  // It may exit before its answer is out.
  await shutDown().catch(() => undefined);
  if (!(await finishesWithin(child.exited, SAVE_TIMEOUT_MS))) child.process.kill("SIGKILL");
  await cleanedUp;
  const [refusal] =
    /(Not saving|Cleaning out the default snapshot).*/.exec(await readFile(logFile, "utf8")) ?? [];
  if (refusal?.includes("support")) {
    const hint = "Its default graphics, SwiftShader, can be saved unless an app uses Vulkan.";
    throw saveUnsupported(`The emulator cannot save this machine: ${refusal}`, hint);
  }
  if (refusal || child.process.exitCode !== 0 || !existsSync(description))
    throw saveFailed(refusal ?? `the emulator ${await child.exited}.\n${child.lastLines()}`);
}
