import { randomUUID } from "node:crypto";
import { lstat, mkdir, realpath, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { imageOutput } from "../../schemas/stages.ts";
import { remove } from "../host/files.ts";
import { run } from "../host/run.ts";
import { readManifest, type Image } from "./images.ts";
import { filesIn, isComplete } from "./store/contents.ts";
import { ensureOutput } from "./store/outputs.ts";
import { withScratch } from "./store/scratch.ts";

const TIMEOUT_MS = 2 * 3600_000;

/** --force-local, or tar would take a name with a colon for a remote host. zstd checksums the content. */
function tar(file: string, folder: string, args: string[]): Promise<string> {
  const common = [
    "--force-local",
    "--blocking-factor=2048",
    "--use-compress-program=zstd -T0",
    `--file=${file}`,
    `--directory=${folder}`,
  ];
  return run("tar", [...common, ...args], { timeoutMs: TIMEOUT_MS });
}

export async function packImage(folder: string, file: string): Promise<void> {
  const draft = `${file}.${randomUUID()}.tmp`;
  await mkdir(dirname(file), { recursive: true });
  try {
    await tar(draft, folder, [
      "--create",
      "--sparse",
      "--sort=name",
      "--owner=0",
      "--group=0",
      "--numeric-owner",
      ".",
    ]);
    await rename(draft, file);
  } finally {
    await remove(draft);
  }
}

/** A link that leaves the folder could hand a file of this host to the guest. */
async function strayEntry(folder: string): Promise<string | undefined> {
  const root = await realpath(folder);
  for (const name of await filesIn(root)) {
    const stats = await lstat(join(root, name));
    const leadsInside =
      stats.isSymbolicLink() &&
      (await realpath(join(root, name)).catch(() => "")).startsWith(`${root}/`);
    if (!stats.isFile() && !leadsInside) return name;
  }
  return undefined;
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
    await tar(file, unpacked, ["--extract", "--no-same-owner", "--no-same-permissions"]).catch(
      (error: unknown) => {
        throw codeOf(error) === "PROGRAM_FAILED" && !messageOf(error).includes("No space")
          ? refuse(messageOf(error))
          : error;
      },
    );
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
