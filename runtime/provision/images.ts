import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import { suggest } from "../../schemas/nearest.ts";
import { imageOutput, isDeviceClaim } from "../../schemas/stages.ts";
import { readStored } from "../../schemas/stored.ts";
import { namesIn } from "../host/files.ts";
import { readClaims } from "./store/claims.ts";
import { isComplete } from "./store/contents.ts";

export const MANIFEST_FILE = "manifest.json";

export interface Image {
  /** A bundle's folder, or an OCI image's name in Docker. */
  folder: string;
  manifest: Manifest;
}

export function readManifest(folder: string): Manifest {
  return readStored("manifest", join(folder, MANIFEST_FILE));
}

/** The whole images of a home. The one that a stack or an import claimed last comes first. */
export async function listImages(home: string): Promise<Image[]> {
  const claims = (await readClaims(home)).filter((claim) => !isDeviceClaim(claim));
  const claimed = new Map(claims.map(({ output }, index) => [output, index]));
  const recency = ({ manifest }: Image): number => claimed.get(imageOutput(manifest.id)) ?? -1;
  const images: Image[] = [];
  for (const id of await namesIn(join(home, "images"))) {
    const folder = join(home, imageOutput(id));
    if (await isComplete(folder)) images.push({ folder, manifest: readManifest(folder) });
  }
  return images.sort((a, b) => recency(b) - recency(a));
}

/** `reference` is an image's id, its name, the path of a bundle folder, or a name in Docker. */
export async function findImage(home: string, reference: string): Promise<Image> {
  const byId = join(home, imageOutput(reference));
  if (/^\w[\w.-]*$/.test(reference) && (await isComplete(byId)))
    return { folder: byId, manifest: readManifest(byId) };
  const images = await listImages(home);
  const found = images.find(({ manifest }) => manifest.name === reference);
  if (found) return found;
  const folder = resolve(reference);
  if (existsSync(join(folder, MANIFEST_FILE))) {
    if (await isComplete(folder)) return { folder, manifest: readManifest(folder) };
    throw new DroidkilnError(
      "IMAGE_DAMAGED",
      `The image in ${folder} lacks a file, or has a changed one.`,
      "Build or import it again.",
    );
  }
  const docker = await import("../container/images.ts");
  const others = await docker.listContainerImages();
  const other = await docker.findContainerImage(others, reference);
  if (other) return { folder: other.tag, manifest: await docker.readContainerManifest(other) };
  const all = [...images.map(({ manifest }) => manifest), ...others];
  const names = [...new Set(all.map(({ name }) => name))];
  throw new DroidkilnError(
    "IMAGE_NOT_FOUND",
    `There is no image "${reference}".${suggest(reference, names)}`,
    "`droidkiln images` lists them, `droidkiln build SPEC` makes one, and `droidkiln import FILE` or `docker pull` takes one in.",
  );
}
