import { randomUUID } from "node:crypto";
import { lstat, mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DroidkilnError, reportOf } from "../../schemas/errors.ts";
import { imageOutput } from "../../schemas/stages.ts";
import { remove } from "../host/files.ts";
import { readManifest, type Image } from "./images.ts";
import { isComplete } from "./store/contents.ts";
import { ensureOutput } from "./store/outputs.ts";
import { withScratch } from "./store/scratch.ts";
import { createArchive, extractArchive, strayEntry } from "./tar.ts";

export async function packImage(folder: string, file: string): Promise<void> {
  const draft = `${file}.${randomUUID()}.tmp`;
  await mkdir(dirname(file), { recursive: true });
  try {
    await createArchive(draft, folder);
    await rename(draft, file);
  } catch (error) {
    if (reportOf(error).code !== "DISK_FULL") throw error;
    const hint = "Free some space there, or export to another disk.";
    throw new DroidkilnError("DISK_FULL", `The disk has no room for ${file}.`, hint);
  } finally {
    await remove(draft);
  }
}

export function unpackImage(home: string, file: string): Promise<Image> {
  const refuse = (cause: string): DroidkilnError =>
    new DroidkilnError(
      "ARCHIVE_INVALID",
      `${file} cannot be imported: ${cause}`,
      "Copy it again, or make it anew with `droidkiln export`. What `docker save` wrote is for `docker load`.",
    );
  return withScratch(home, async (unpacked) => {
    await lstat(file);
    await extractArchive(file, unpacked).catch((error: unknown) => {
      const { code, message } = reportOf(error);
      throw code === "PROGRAM_FAILED" ? refuse(message) : error;
    });
    const stray = await strayEntry(unpacked);
    if (stray) throw refuse(`${stray} is neither a file nor a link inside the image.`);
    if (!(await isComplete(unpacked))) throw refuse("it holds no whole image.");
    const manifest = readManifest(unpacked);
    if (!manifest.verification?.passed) throw refuse("its image was never verified.");
    const claim = {
      version: 1,
      output: imageOutput(manifest.id),
      token: "import",
      owner: "import",
    } as const;
    await ensureOutput(home, claim, (folder) => rename(unpacked, folder));
    return { folder: join(home, claim.output), manifest };
  });
}
