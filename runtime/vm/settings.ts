import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { vmPaths, type VmFile } from "../../schemas/vm.ts";
import { checkVmSettings, type VmSettings } from "../../schemas/vm-settings.ts";
import { namesIn, remove, writeWhole } from "../host/files.ts";
import { newSecret, readToken, writeToken } from "../server/token.ts";
import { hostPaths } from "./layout.ts";

export async function readSettings(file = vmPaths.settings): Promise<VmSettings> {
  let stored: unknown;
  try {
    stored = existsSync(file) ? JSON.parse(new TextDecoder().decode(await readFile(file))) : {};
  } catch (error) {
    const message = `${file} cannot be read: ${messageOf(error)}`;
    throw new DroidkilnError("VM_SETTINGS", message, "Correct it, or delete it for the defaults.");
  }
  return checkVmSettings(stored, file);
}

export const deviceNumbers = ({ devices = 1 }: VmSettings): number[] =>
  Array.from({ length: devices }, (_, index) => index + 1);

/** A supplied token, or else one that is made once, and so outlasts restarts. */
export async function tokenOf(device: number): Promise<string> {
  const made = join(hostPaths.madeTokens, String(device));
  const file = [`${vmPaths.token}.${device}`, vmPaths.token, made].find(existsSync);
  if (file) return readToken(file);
  const token = newSecret();
  await mkdir(hostPaths.madeTokens, { recursive: true, mode: 0o700 });
  await writeToken(made, token);
  return token;
}

export async function readFleetKeys(): Promise<string | undefined> {
  return existsSync(vmPaths.fleetKeys) ? readFile(vmPaths.fleetKeys, "utf8") : undefined;
}

/** Replaces the settings and all supplied secrets. */
export async function writeVmFiles(files: VmFile[]): Promise<void> {
  for (const { path, content, mode } of files)
    await writeWhole(path, content, Number.parseInt(mode, 8));
  for (const name of await namesIn(vmPaths.config)) {
    const path = join(vmPaths.config, name);
    const isSecret = path.replace(/\.\d+$/, "") === vmPaths.token || path === vmPaths.fleetKeys;
    if (isSecret && !files.some((file) => file.path === path)) await remove(path);
  }
}
