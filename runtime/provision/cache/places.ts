import { randomUUID } from "node:crypto";
import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import type { CacheLocation } from "../../../schemas/cache.ts";
import { remove } from "../../host/files.ts";
import { registryPlace } from "./registry.ts";

/** Keeps files by name. A name's content never changes. */
export interface CachePlace {
  has(name: string): Promise<boolean>;
  /** Returns the file's path, which may be in the empty folder `scratch`. */
  fetch(name: string, scratch: string): Promise<string>;
  /** May move the file, which is alone in its folder. */
  store(name: string, file: string): Promise<void>;
}

function folderPlace(folder: string): CachePlace {
  const pathOf = (name: string): string => join(folder, `${name}.tar.zst`);
  return {
    has: (name) => Promise.resolve(existsSync(pathOf(name))),
    fetch: (name) => Promise.resolve(pathOf(name)),
    async store(name, file) {
      await mkdir(folder, { recursive: true });
      const draft = join(folder, `${randomUUID()}.tmp`);
      try {
        await rename(file, draft).catch(() => copyFile(file, draft, constants.COPYFILE_FICLONE));
        await rename(draft, pathOf(name));
      } finally {
        await remove(draft);
      }
    },
  };
}

export function openCache(location: CacheLocation): CachePlace {
  return "folder" in location ? folderPlace(location.folder) : registryPlace(location.repository);
}
