import { existsSync } from "node:fs";
import { mkdir, mkdtemp, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../../schemas/errors.ts";
import { isLocked, withLock } from "../../host/file-lock.ts";
import { namesIn, remove } from "../../host/files.ts";
import { fullDisk } from "../../host/free-space.ts";

/** A new folder is locked a moment after it is made, and only then gets its `output`. */
const YOUNG_MS = 60_000;
const GRACE_MS = 24 * 3600_000;

/** Scratch folders whose process was killed. */
export async function abandonedScratch(home: string): Promise<string[]> {
  const abandoned: string[] = [];
  for (const name of await namesIn(join(home, "work"))) {
    const folder = join(home, "work", name);
    const stats = await stat(folder).catch(() => undefined);
    const holdsWork = existsSync(join(folder, "output"));
    if (!stats || !(holdsWork || Date.now() - stats.mtimeMs > YOUNG_MS)) continue;
    // Its owner may be removing it just now.
    if (!(await isLocked(join(folder, "lock")).catch(() => true))) abandoned.push(folder);
  }
  return abandoned;
}

/** Whatever two processes get in each other's way over, a later one removes. */
const discard = (folder: string): Promise<void> => remove(folder).catch(() => undefined);

/** What has lain in a folder of the home for longer than a build takes to use or claim it. */
export async function oldEntries(home: string, folder: "runtime" | "uploads"): Promise<string[]> {
  const old: string[] = [];
  for (const name of await namesIn(join(home, folder))) {
    const stats = await stat(join(home, folder, name)).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > GRACE_MS) old.push(`${folder}/${name}`);
  }
  return old;
}

/** Files that were sent for stages which never ran. A build host may never be pruned. */
export async function sweepUploads(home: string): Promise<void> {
  await Promise.all((await oldEntries(home, "uploads")).map((path) => discard(join(home, path))));
}

/** Gives back the space that killed builds hold. */
export async function sweepScratch(home: string): Promise<void> {
  await Promise.all((await abandonedScratch(home)).map(discard));
}

/** Lends an empty folder on the home's file system, so that it can be renamed into place. */
export async function withScratch<T>(
  home: string,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  await mkdir(join(home, "work"), { recursive: true, mode: 0o700 });
  await sweepScratch(home);
  const scratch = await mkdtemp(join(home, "work", "x"));
  const output = join(scratch, "output");
  try {
    return await withLock(join(scratch, "lock"), { timeoutMs: YOUNG_MS }, async () => {
      await mkdir(output);
      try {
        return await work(output);
      } catch (error) {
        // Asked before the space comes back, because many failures do not name this cause.
        throw codeOf(error) === "DISK_FULL" ? error : ((await fullDisk(home)) ?? error);
      } finally {
        await discard(output);
      }
    });
  } finally {
    await discard(scratch);
  }
}
