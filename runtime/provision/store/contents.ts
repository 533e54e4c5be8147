import { lstat, readdir, readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { writeJson } from "../../host/files.ts";

export const CONTENTS_FILE = "contents.json";

interface Contents {
  version: 1;
  /** Sizes by relative path. */
  files: Record<string, number>;
}

/** Relative paths of everything but folders. Links are not followed. */
export async function filesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}

/** Lists an output's files, so that a deleted or truncated one is noticed. Pulumi sees no drift. */
export async function recordContents(folder: string): Promise<void> {
  const names = (await filesIn(folder)).filter((name) => name !== CONTENTS_FILE).sort();
  const sizes = names.map(async (name) => [name, (await lstat(join(folder, name))).size] as const);
  const contents: Contents = { version: 1, files: Object.fromEntries(await Promise.all(sizes)) };
  await writeJson(join(folder, CONTENTS_FILE), contents);
}

export async function isComplete(folder: string): Promise<boolean> {
  try {
    const { files } = JSON.parse(await readFile(join(folder, CONTENTS_FILE), "utf8")) as Contents;
    const intact = Object.entries(files).map(
      async ([name, size]) => (await lstat(join(folder, name))).size === size,
    );
    return (await Promise.all(intact)).every(Boolean);
  } catch {
    return false;
  }
}

/** The disk space of a file or folder. With `unsharedOnly`, what removing it would free. */
export async function diskBytes(path: string, { unsharedOnly = false } = {}): Promise<number> {
  const names = (await lstat(path)).isDirectory() ? await filesIn(path) : [""];
  const stats = await Promise.all(names.map((name) => lstat(join(path, name))));
  return stats.reduce(
    (sum, { nlink, blocks }) => sum + (unsharedOnly && nlink > 1 ? 0 : blocks * 512),
    0,
  );
}
