import { existsSync } from "node:fs";
import { lstat, open, readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { remove } from "./files.ts";

/** Returns once a file or folder would survive a loss of power. Links are not followed. */
export async function flush(path: string): Promise<void> {
  const stats = await lstat(path);
  if (stats.isDirectory())
    await Promise.all((await readdir(path)).map((name) => flush(join(path, name))));
  else if (!stats.isFile()) return;
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

/** Completes a replacement that was cut off after its new folder was whole, and undoes any other. */
export async function finishReplacement(target: string): Promise<void> {
  if (existsSync(`${target}~whole`)) {
    await remove(target);
    await rename(`${target}~whole`, target);
  }
  await remove(`${target}~draft`);
}

/**
 * Has `fill` make a folder that then takes the place of `target`. After a kill, `finishReplacement`
 * leaves the old folder or the new one. With `durable`, that also holds for a loss of power.
 */
export async function replaceFolder(
  target: string,
  durable: boolean,
  fill: (draft: string) => Promise<void>,
): Promise<void> {
  await finishReplacement(target);
  try {
    await fill(`${target}~draft`);
    if (durable) await flush(`${target}~draft`);
    await rename(`${target}~draft`, `${target}~whole`);
  } finally {
    await finishReplacement(target);
  }
}
