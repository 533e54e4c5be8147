import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { packImage, unpackImage } from "../../runtime/provision/image-archive.ts";
import { findImage } from "../../runtime/provision/images.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatBytes } from "../../schemas/sizes.ts";
import { isFolder } from "../../schemas/spec/sources.ts";
import type { Outcome } from "../cli/outcome.ts";

export async function exportImage(
  reference: string,
  destination = ".",
  { force }: { force?: boolean },
): Promise<Outcome> {
  const { folder, manifest } = await findImage(homeFolder(), reference);
  if (manifest.target === "docker") {
    throw new DroidkilnError(
      "TARGET_UNSUPPORTED",
      `${manifest.id} is an OCI image, which Docker exports.`,
      `Run \`docker save -o ${manifest.id}.tar ${folder}\` and then \`docker load\`, or build with --push.`,
    );
  }
  const intoFolder = isFolder(destination) || destination.endsWith("/");
  const file = resolve(destination, intoFolder ? `${manifest.id}.tar.zst` : "");
  if (existsSync(file) && !force)
    throw new DroidkilnError(
      "FILE_EXISTS",
      `${file} exists.`,
      "Name another file, or add --force.",
    );
  await packImage(folder, file);
  const { size } = await stat(file);
  return {
    json: { image: manifest.id, file, bytes: size },
    text: `Wrote ${file} (${formatBytes(size)}).`,
  };
}

export async function importImage(file: string): Promise<Outcome> {
  const { folder, manifest } = await unpackImage(homeFolder(), resolve(file));
  return {
    json: { image: manifest.id, location: folder },
    text: `Imported ${manifest.id}. Start it with: droidkiln start ${manifest.id}`,
  };
}
