import { mkdir, mkdtemp, stat } from "node:fs/promises";
import { join } from "node:path";
import { tryLock, withLock } from "../../host/file-lock.ts";
import { namesIn, remove } from "../../host/files.ts";

/** A new folder is locked a moment after it is made. */
const YOUNG_MS = 60_000;

/** Scratch folders whose process was killed. */
export async function abandonedScratch(home: string): Promise<string[]> {
  const abandoned: string[] = [];
  for (const name of await namesIn(join(home, "work"))) {
    const folder = join(home, "work", name);
    const stats = await stat(folder).catch(() => undefined);
    if (!stats || Date.now() - stats.mtimeMs < YOUNG_MS) continue;
    const lock = await tryLock(join(folder, "lock"));
    await lock?.release();
    if (lock) abandoned.push(folder);
  }
  return abandoned;
}

/** Lends an empty folder on the home's file system, so that it can be renamed into place. */
export async function withScratch<T>(
  home: string,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  await mkdir(join(home, "work"), { recursive: true, mode: 0o700 });
  await Promise.all((await abandonedScratch(home)).map(remove));
  const scratch = await mkdtemp(join(home, "work", "x"));
  try {
    return await withLock(join(scratch, "lock"), { timeoutMs: YOUNG_MS }, async () => {
      await mkdir(join(scratch, "output"));
      return work(join(scratch, "output"));
    });
  } finally {
    await remove(scratch);
  }
}
