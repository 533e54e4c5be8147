import { DroidkilnError } from "../../schemas/errors.ts";
import { suggest } from "../../schemas/nearest.ts";
import type { AdbClient } from "./adb-client.ts";
import { parsePackages } from "./dumps.ts";

export const MAIN_ACTION = "android.intent.action.MAIN";
const LAUNCHER_CATEGORIES = [
  "android.intent.category.LAUNCHER",
  "android.intent.category.LEANBACK_LAUNCHER",
];

export interface LauncherEntry {
  package: string;
  component: string;
  category: string;
}

export async function listPackages(guest: AdbClient): Promise<string[]> {
  return parsePackages(await guest.run(["pm", "list", "packages"])).sort();
}

/** What a phone's launcher offers, and then a television's. */
export async function launcherEntries(guest: AdbClient): Promise<LauncherEntry[]> {
  const query = async (category: string): Promise<LauncherEntry[]> => {
    const listing = await guest.run([
      "cmd",
      "package",
      "query-activities",
      "--components",
      "-a",
      MAIN_ACTION,
      "-c",
      category,
    ]);
    return [...listing.matchAll(/^\s*(([\w.]+)\/\S+)$/gm)].map(([, component = "", name = ""]) => ({
      package: name,
      component,
      category,
    }));
  };
  return (await Promise.all(LAUNCHER_CATEGORIES.map(query))).flat();
}

/** Most commands take an unknown package without a word. */
export async function requirePackage(guest: AdbClient, name: string): Promise<void> {
  const installed = await listPackages(guest);
  if (installed.includes(name)) return;
  const similar = installed.filter((other) => other.toLowerCase().includes(name.toLowerCase()));
  throw new DroidkilnError(
    "APP_NOT_FOUND",
    `${name} is not installed.${suggest(name, similar.length > 0 ? similar : installed)}`,
    "`apps` lists the packages.",
  );
}
