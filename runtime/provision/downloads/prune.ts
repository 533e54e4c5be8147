import type { Stats } from "node:fs";
import { lstat, readdir, rename, rm } from "node:fs/promises";
import { join, parse } from "node:path";
import type { Layout } from "./layout.ts";

/** The regular files at or under a path. Links are not followed. */
async function filesAt(path: string): Promise<Stats[]> {
  const stats = await lstat(path);
  if (!stats.isDirectory()) return stats.isFile() ? [stats] : [];
  const names = await readdir(path);
  return (await Promise.all(names.map((name) => filesAt(join(path, name))))).flat();
}

export interface PruneOptions {
  /** Count the bytes, and remove nothing. */
  dryRun?: boolean;
}

/** Removes each entry, file or tree, that is not leased and has no hard link from outside. */
export async function pruneEntries(
  layout: Layout,
  leased: ReadonlySet<string>,
  { dryRun }: PruneOptions,
): Promise<number> {
  const entries: { path: string; files: Stats[] }[] = [];
  for (const shelf of layout.shelves) {
    for (const name of await readdir(shelf)) {
      const path = join(shelf, name);
      if (!leased.has(parse(name).name)) entries.push({ path, files: await filesAt(path) });
    }
  }
  // One file may be in the store under two checksums.
  const ownLinks = new Map<number, number>();
  for (const { ino } of entries.flatMap(({ files }) => files)) {
    ownLinks.set(ino, (ownLinks.get(ino) ?? 0) + 1);
  }
  const unused = entries.filter(({ files }) => files.every((f) => f.nlink === ownLinks.get(f.ino)));
  if (!dryRun) {
    const trash = layout.path("trash");
    await rm(trash, { recursive: true, force: true });
    for (const { path } of unused) {
      // A tree must not be left half there under a name that says it is whole.
      await rename(path, trash);
      await rm(trash, { recursive: true });
    }
  }
  const sizes = new Map(unused.flatMap(({ files }) => files).map((f) => [f.ino, bytesOnDisk(f)]));
  return [...sizes.values()].reduce((sum, size) => sum + size, 0);
}

function bytesOnDisk({ size, blocks }: Stats): number {
  return Math.min(size, blocks * 512);
}
