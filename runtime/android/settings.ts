import { setTimeout as sleep } from "node:timers/promises";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Settings } from "../../schemas/generated/manifest.ts";
import type { AdbClient } from "./adb-client.ts";

/** SettingsState writes a change to disk at most this late, and no shutdown waits for it. */
const WRITE_DELAY_MS = 2000;

function rowsOf(settings: Settings): [table: string, name: string, value: string][] {
  return Object.entries(settings).flatMap(([table, values]) =>
    Object.entries(values).map(([name, value]): [string, string, string] => [table, name, value]),
  );
}

export async function putSettings(guest: AdbClient, settings: Settings): Promise<void> {
  for (const row of rowsOf(settings)) await guest.run(["settings", "put", ...row]);
}

export function letSettingsReachDisk(): Promise<void> {
  return sleep(WRITE_DELAY_MS);
}

/** Android rewrites some numbers, such as 0 to 0.0. */
function isSameValue(wanted: string, found: string): boolean {
  const plain = (text: string): string => text.replace(/^(-?\d+)\.0$/, "$1");
  return plain(wanted) === plain(found);
}

/** Reads the settings back, and describes each one that differs. */
export async function differingSettings(guest: AdbClient, settings: Settings): Promise<string[]> {
  const differences: string[] = [];
  // One listing confirms most of a table. What it does not show as written is asked for by name.
  const listings = new Map<string, Set<string>>();
  for (const [table, name, wanted] of rowsOf(settings)) {
    if (!listings.has(table))
      listings.set(table, new Set((await guest.run(["settings", "list", table])).split("\n")));
    if (listings.get(table)?.has(`${name}=${wanted}`)) continue;
    const found = await guest.run(["settings", "get", table, name]);
    if (!isSameValue(wanted, found))
      differences.push(
        `${table}.${name} is ${JSON.stringify(found)}, not ${JSON.stringify(wanted)}`,
      );
  }
  return differences;
}

export async function requireSettings(guest: AdbClient, settings: Settings): Promise<void> {
  const differences = await differingSettings(guest, settings);
  if (differences.length === 0) return;
  throw new DroidkilnError(
    "SETTING_NOT_KEPT",
    `Android did not keep a setting: ${differences.join("; ")}.`,
    "Check its table and value, and that no `run` line changes it.",
  );
}
