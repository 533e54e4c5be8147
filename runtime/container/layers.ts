import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import type { SdkPackage } from "../../schemas/generated/sdk.ts";
import { keyOf } from "../../schemas/hash.ts";
import { MANIFEST_FILE, readManifest } from "../provision/images.ts";
import { FINDINGS_FILE } from "../provision/stages/context.ts";
import { CONTENTS_FILE } from "../provision/store/contents.ts";

export interface Layer {
  name: string;
  /** Two layers with one identity hold the same files. */
  identity: string;
  /** Files and folders, relative to the bundle. */
  entries: string[];
}

export interface Cut {
  manifest: Manifest;
  /** The most stable comes first. */
  layers: Layer[];
}

const order = ["tools", "system", "first-boot", "customization"] as const;
type LayerName = (typeof order)[number];

function layerOf(entry: string, all: Set<string>): LayerName {
  if (/^sdk\/system-images(\/|$)/.test(entry)) return "system";
  // Licences and the stage's own records differ between specs that have the same tools.
  if (/^sdk(\/|$)(?!licenses|[^/]*\.json$)/.test(entry)) return "tools";
  // Only the first boot writes a disk that has an overlay.
  return all.has(`${entry}.qcow2`) ? "first-boot" : "customization";
}

/** Sorts a bundle's files into layers. The manifest goes on top of them, with the server. */
export async function cutIntoLayers(bundle: string): Promise<Cut> {
  const manifest = readManifest(bundle);
  const found = await readdir(bundle, { recursive: true, withFileTypes: true });
  const all = new Set(
    found.map(({ parentPath, name }) => join(parentPath, name).slice(bundle.length + 1)).sort(),
  );
  for (const record of [MANIFEST_FILE, CONTENTS_FILE, FINDINGS_FILE]) all.delete(record);

  const isSystem = ({ path }: SdkPackage): boolean => path.startsWith("system-images;");
  // A stage's key will not do for disks: a repeated boot has the same key, and other bytes.
  const stamp = async (entry: string): Promise<unknown> => {
    const { size, mtimeMs } = await lstat(join(bundle, entry));
    return [entry, size, mtimeMs];
  };
  const layer = async (name: LayerName): Promise<Layer> => {
    const entries = [...all].filter((entry) => layerOf(entry, all) === name);
    const content =
      name === "tools" || name === "system"
        ? manifest.sdk?.packages.filter((one) => isSystem(one) === (name === "system"))
        : await Promise.all(entries.map(stamp));
    return { name, identity: keyOf([content, entries]), entries };
  };
  return { manifest, layers: await Promise.all(order.map(layer)) };
}
