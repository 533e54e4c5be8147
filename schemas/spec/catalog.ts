import { readFileSync } from "node:fs";
import { parse } from "yaml";
import type { PinnedDownload } from "../generated/lock.ts";
import type { Screen } from "../generated/machine.ts";
import { packagePath } from "../package-root.ts";

/** An entry of images/catalog/systems.yaml, which explains the fields. */
export interface SystemKind {
  api?: number;
  download?: PinnedDownload;
  root: boolean;
  launcher: boolean;
  touch: boolean;
  drawing: boolean;
  armBridge: boolean;
  device: string;
  memory: string;
  minimumMemory: string;
}

export interface DeviceProfile extends Screen {
  maker?: string;
  tv?: boolean;
}

interface Systems {
  isos: Record<string, SystemKind>;
  ownIso: SystemKind;
  sdk: (SystemKind & { tag: string })[];
}

function load(name: string): unknown {
  return parse(readFileSync(packagePath("images", "catalog", name), "utf8"), { merge: true });
}

export const systems = load("systems.yaml") as Systems;
export const deviceProfiles = load("devices.yaml") as Record<string, DeviceProfile>;

/** `path` is like `system-images;android-35;google_apis;x86_64`. */
export function sdkKindOf(path: string): SystemKind | undefined {
  const [, , tag = ""] = path.split(";");
  return systems.sdk.find((kind) => tag.includes(kind.tag));
}

/** Matches a name as people type it: `Pixel 7`, `pixel_7`, `Samsung Galaxy S10`. */
export function findProfile(typed: string): DeviceProfile | undefined {
  const squeeze = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");
  return Object.entries(deviceProfiles).find(([name, { maker = "" }]) =>
    [name, maker + name].map(squeeze).includes(squeeze(typed)),
  )?.[1];
}
