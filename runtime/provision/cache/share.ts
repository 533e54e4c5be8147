import { basename, join } from "node:path";
import { isSharedStage, nameOfCache, type CacheLocation } from "../../../schemas/cache.ts";
import { DroidkilnError, reportOf } from "../../../schemas/errors.ts";
import type { Claim, StageRequest } from "../../../schemas/stages.ts";
import { isComplete } from "../store/contents.ts";
import { withScratch } from "../store/scratch.ts";
import { packStage, restoreStage } from "./entry.ts";
import { openCache } from "./places.ts";

/** One stage's output, wherever it is kept. Files are on this host. */
export interface KeptStage {
  exists(): Promise<boolean>;
  restore(file: string): Promise<void>;
  pack(file: string): Promise<void>;
}

export interface Sharing {
  home: string;
  request: StageRequest;
  report: (line: string) => void;
  /** Default: the one in `home`. */
  kept?: KeptStage;
}

export function keptIn(home: string, claim: Claim): KeptStage {
  return {
    exists: () => isComplete(join(home, claim.output)),
    restore: (file) => restoreStage(home, claim, file),
    pack: (file) => packStage(home, claim.output, file),
  };
}

/** Returns the caches whose entry was there but of no use. */
async function restore({ home, request, report, kept }: Required<Sharing>): Promise<string[]> {
  const name = basename(request.claim.output);
  const damaged: string[] = [];
  for (const location of request.cache?.from ?? []) {
    const [place, label] = [openCache(location), nameOfCache(location)];
    try {
      if (!(await place.has(name))) continue;
      report(`restoring from ${label}`);
      await withScratch(home, async (scratch) => kept.restore(await place.fetch(name, scratch)));
      break;
    } catch (error) {
      const { code, message } = reportOf(error);
      if (code === "PROGRAM_MISSING" || code === "DISK_FULL") throw error;
      damaged.push(label);
      report(`the cache ${label} is of no use, so the stage runs: ${message.replace(/\s+/g, " ")}`);
    }
  }
  return damaged;
}

async function save(
  sharing: Required<Sharing>,
  to: CacheLocation,
  replace: boolean,
): Promise<void> {
  const { home, request, report, kept } = sharing;
  const [place, name] = [openCache(to), basename(request.claim.output)];
  try {
    // Some registries answer "denied" for a repository that is not there yet.
    if (!replace && (await place.has(name).catch(() => false))) return;
    report(`saving to ${nameOfCache(to)}`);
    await withScratch(home, async (scratch) => {
      await kept.pack(join(scratch, "entry"));
      await place.store(name, join(scratch, "entry"));
    });
  } catch (error) {
    const { code, message } = reportOf(error);
    if (code === "PROGRAM_MISSING") throw error;
    throw new DroidkilnError(
      "CACHE_WRITE_FAILED",
      `The stage is built, but could not be saved to ${nameOfCache(to)}: ${message}`,
      "Check your login and your right to write there, or leave `cacheTo` out. The stage will not run again.",
    );
  }
}

/** Takes a stage from a cache before `run` would make it, and gives it to one afterwards. */
export async function withSharedCache(given: Sharing, run: () => Promise<void>): Promise<void> {
  const { cache, claim } = given.request;
  if (!cache || !isSharedStage(claim.stage.kind)) return run();
  const sharing = { ...given, kept: given.kept ?? keptIn(given.home, claim) };
  const damaged =
    cache.from.length === 0 || (await sharing.kept.exists()) ? [] : await restore(sharing);
  await run();
  if (cache.to) await save(sharing, cache.to, damaged.includes(nameOfCache(cache.to)));
}
