import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { withLock } from "../../../../runtime/host/file-lock.ts";

export const defaultCacheDir = join(
  process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
  "droidkiln",
);

/** A path below test/stand-in. */
export const sourcePath = (path: string): string =>
  fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** The name and content of every file in some folders of test/stand-in. */
export async function sourcesOf(...folders: string[]): Promise<string[]> {
  const sources = [];
  for (const folder of folders) {
    const names = await readdir(sourcePath(folder), { recursive: true });
    for (const name of names.filter((candidate) => /\.\w+$/.test(candidate)).sort()) {
      sources.push(name, await readFile(sourcePath(`${folder}/${name}`), "utf8"));
    }
  }
  return sources;
}

export interface Recipe {
  name: string;
  inputs: unknown;
  /** Said on standard error, if there is anything to build. */
  doing: string;
  build(folder: string): Promise<void>;
}

/** Returns the folder that the recipe fills, building it once for any number of callers. */
export async function cached(cacheDir: string, { name, inputs, doing, build }: Recipe) {
  const key = createHash("sha256").update(JSON.stringify(inputs)).digest("hex").slice(0, 16);
  const folder = join(cacheDir, "stand-in", `${name}-${key}`);
  if (existsSync(folder)) return folder;
  const onWait = () => console.error(`Waiting for another process that is ${doing}.`);
  await withLock(`${folder}.lock`, { timeoutMs: 1_800_000, onWait }, async () => {
    if (existsSync(folder)) return;
    console.error(`Stand-in: ${doing}.`);
    const partial = `${folder}.partial`;
    await rm(partial, { recursive: true, force: true });
    await mkdir(partial);
    await build(partial);
    await rename(partial, folder);
  });
  return folder;
}
