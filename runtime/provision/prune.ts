import { join, relative } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import { imageOutput, isDeviceClaim } from "../../schemas/stages.ts";
import { tryLock } from "../host/file-lock.ts";
import { namesIn, remove } from "../host/files.ts";
import { openDownloadStore } from "./download-store.ts";
import { findImage } from "./images.ts";
import { readClaims, removeClaim } from "./store/claims.ts";
import { diskBytes } from "./store/contents.ts";
import { lockFileOf, removeOutput } from "./store/outputs.ts";
import { abandonedScratch, oldEntries } from "./store/scratch.ts";

export interface PruneOptions {
  /** Removes just these, even if a stack or an import claims them. */
  images: string[];
  /** Overrides the claims of stacks and imports. A stack rebuilds what it then lacks. */
  all?: boolean;
  dryRun?: boolean;
}

export interface Pruned {
  /** Relative to the home. */
  removed: string[];
  inUse: string[];
  bytes: number;
}

async function entriesOf(home: string, ...folders: string[]): Promise<string[]> {
  const lists = folders.map(async (folder) =>
    (await namesIn(join(home, folder))).map((name) => `${folder}/${name}`),
  );
  return (await Promise.all(lists)).flat();
}

export function outputsOf(home: string): Promise<string[]> {
  return entriesOf(home, "images", "stages");
}

async function leftovers(home: string): Promise<string[]> {
  const runtimes = (await readClaims(home)).map(({ runtime = "" }) => `runtime/${runtime}`);
  const old = [
    ...(await oldEntries(home, "runtime")).filter((path) => !runtimes.includes(path)),
    ...(await oldEntries(home, "uploads")),
  ];
  const scratch = (await abandonedScratch(home)).map((folder) => relative(home, folder));
  return [...scratch, ...old, ...(await entriesOf(home, "failures", "reports"))];
}

async function namedOutput(home: string, reference: string): Promise<string> {
  const { folder, manifest } = await findImage(home, reference);
  if (folder === join(home, imageOutput(manifest.id))) return imageOutput(manifest.id);
  throw new DroidkilnError(
    "USAGE",
    `${folder} is not in droidkiln's home.`,
    "Name an image that `droidkiln images` lists.",
  );
}

export async function pruneHome(
  home: string,
  { images, all, dryRun }: PruneOptions,
): Promise<Pruned> {
  const result: Pruned = { removed: [], inUse: [], bytes: 0 };
  const named: string[] = [];
  for (const reference of images) named.push(await namedOutput(home, reference));
  const forced = all === true || named.length > 0;
  const discard = async (path: string, action: () => Promise<void>): Promise<void> => {
    result.bytes += await diskBytes(join(home, path), { unsharedOnly: true });
    result.removed.push(path);
    if (!dryRun) await action();
  };

  // What is claimed stays anyway, so its lock need not be taken.
  const kept = new Set(forced ? [] : (await readClaims(home)).map(({ output }) => output));
  for (const output of named.length > 0 ? new Set(named) : await outputsOf(home)) {
    if (kept.has(output)) continue;
    const lock = await tryLock(lockFileOf(home, output));
    try {
      const claims = await readClaims(home, output);
      if (!lock || claims.some(isDeviceClaim)) {
        if (forced) result.inUse.push(output);
      } else if (forced || claims.length === 0) {
        await discard(output, async () => {
          await removeOutput(home, output);
          // A stack's claim stays, to tell its next build why it runs again.
          await removeClaim(home, { output, token: "import" });
        });
      }
    } finally {
      await lock?.release();
    }
  }
  if (named.length > 0) return result;

  for (const path of await leftovers(home)) await discard(path, () => remove(join(home, path)));
  const downloads = await openDownloadStore(home).prune({ dryRun });
  if (downloads > 0) result.removed.push("unused downloads");
  return { ...result, bytes: result.bytes + downloads };
}
