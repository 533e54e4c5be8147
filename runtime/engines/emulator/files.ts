import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { XMLParser } from "fast-xml-parser";
import type { Machine } from "../../../schemas/generated/machine.ts";
import { parseWish } from "../../provision/sdk/choose.ts";
import { packageFolder } from "../../provision/sdk/names.ts";

export const AVD_NAME = "device";

/** Quick Boot's files, in the AVD. Its state of the disks is inside their overlays. */
export const SNAPSHOTS = "snapshots";
export const QUICK_BOOT = "default_boot";

/** The emulator's part of a machine folder. */
export const emulatorFiles = {
  sdk: "sdk",
  launcher: "sdk/emulator/emulator",
  /** config.ini and the disks. */
  avd: `${AVD_NAME}.avd`,
  /** Exists only during a boot: whatever holds a token or an absolute path. */
  boot: "boot",
  /** Marks a machine whose disks are another's, so that it runs with -read-only. */
  disposable: "disposable",
  /** Locked by whoever runs the machine. */
  inUse: "in-use",
};

export interface SystemImage {
  /** Relative to the SDK. */
  folder: string;
  api: number;
  abi: string;
  tags: string[];
}

interface LocalPackage {
  revision: Record<string, string>;
  "type-details": { "api-level": string; abi: string; tag?: { id: string }[] };
}

async function readPackage(machineFolder: string, folder: string): Promise<LocalPackage> {
  const xml = await readFile(join(machineFolder, emulatorFiles.sdk, folder, "package.xml"));
  const options = { removeNSPrefix: true, parseTagValue: false };
  const parser = new XMLParser({ ...options, isArray: (name) => name === "tag" });
  return (parser.parse(xml) as { repository: { localPackage: LocalPackage } }).repository
    .localPackage;
}

export async function emulatorVersion(machineFolder: string): Promise<string> {
  const { major, minor, micro } = (await readPackage(machineFolder, "emulator")).revision;
  return [major, minor ?? "0", micro ?? "0"].join(".");
}

export async function systemImage(
  { system }: Machine,
  machineFolder: string,
): Promise<SystemImage> {
  const folder = packageFolder(parseWish(system.id).path);
  const details = (await readPackage(machineFolder, folder))["type-details"];
  const tags = details.tag?.map(({ id }) => id) ?? [];
  // The emulator takes the API level 36.1 or 35x for an unknown one.
  return { folder, api: parseInt(details["api-level"]), abi: details.abi, tags };
}
