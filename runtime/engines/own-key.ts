import { existsSync } from "node:fs";
import { copyFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { generateAdbKey } from "../android/adb-key.ts";
import { remove } from "../host/files.ts";
import { machineFiles } from "./machine-files.ts";
import { engineOf, readMachine } from "./machine-folder.ts";

type AdbKey = Awaited<ReturnType<typeof generateAdbKey>>;

/** Making one takes as long as a restore, so the next is made ahead. */
let spare: Promise<AdbKey> | undefined;

export function prepareAdbKey(): void {
  spare ??= generateAdbKey();
}

/**
 * Gives a machine that has not started an adb key that no other copy of its image has. Guests reach
 * each other's adb port through the host's loopback, so the image's key would open them all.
 */
export async function renewAdbKey(folder: string): Promise<void> {
  const { admitKey } = engineOf(readMachine(folder));
  if (!admitKey) return;
  const next = spare ?? generateAdbKey();
  spare = undefined;
  const { privatePem, publicLine } = await next;
  const [key, savedKey] = [join(folder, machineFiles.adbKey), join(folder, machineFiles.savedKey)];
  if (existsSync(join(folder, machineFiles.warm))) {
    await remove(savedKey);
    await copyFile(key, savedKey);
  }
  await writeFile(key, privatePem, { mode: 0o600 });
  await writeFile(join(folder, machineFiles.adbPublicKey), `${publicLine}\n`);
  await admitKey(folder, `${publicLine}\n`);
}
