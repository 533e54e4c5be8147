import { mkdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Claim } from "../../../schemas/stages.ts";
import { withLock } from "../../host/file-lock.ts";
import { remove } from "../../host/files.ts";
import { addClaim, readClaims, removeClaim } from "./claims.ts";
import { isComplete, recordContents } from "./contents.ts";
import { withScratch } from "./scratch.ts";

/** Another build may be in the middle of a slow download or first boot. */
const OTHER_BUILD_TIMEOUT_MS = 12 * 3600_000;

export function lockFileOf(home: string, output: string): string {
  return join(home, "locks", `${basename(output)}.lock`);
}

/** Whoever makes, claims or removes an output holds its lock. */
export function withOutputLock<T>(
  home: string,
  output: string,
  work: () => Promise<T>,
  onWait?: () => void,
): Promise<T> {
  return withLock(lockFileOf(home, output), { timeoutMs: OTHER_BUILD_TIMEOUT_MS, onWait }, work);
}

/** A step that was killed after its claim is in no stack's state, so nothing else would release that. */
async function dropEarlierClaims(home: string, { output, owner, token }: Claim): Promise<void> {
  if (!owner.startsWith("stack:")) return;
  for (const other of await readClaims(home, output))
    if (other.owner === owner && other.token !== token) await removeClaim(home, other);
}

/**
 * Claims an output, and has `make` fill a folder with it unless it is there already. The folder is
 * renamed into place only when it is whole. Returns whether it was made.
 */
export function ensureOutput(
  home: string,
  claim: Claim,
  make: (folder: string) => Promise<void>,
  onWait?: () => void,
): Promise<boolean> {
  const target = join(home, claim.output);
  const ensure = async (): Promise<boolean> => {
    const missing = !(await isComplete(target));
    if (missing) {
      await withScratch(home, async (folder) => {
        await make(folder);
        await recordContents(folder);
        await remove(target);
        await mkdir(dirname(target), { recursive: true, mode: 0o700 });
        await rename(folder, target);
      });
    }
    await addClaim(home, claim);
    await dropEarlierClaims(home, claim);
    return missing;
  };
  return withOutputLock(home, claim.output, ensure, onWait);
}

/** Needs no free space. What a kill leaves of it does not pass for whole. The caller holds its lock. */
export async function removeOutput(home: string, output: string): Promise<void> {
  await remove(join(home, output));
}

/** Gives up a claim, and removes the output if nothing else uses it. Returns whether it is gone. */
export function releaseOutput(home: string, claim: Claim): Promise<boolean> {
  return withOutputLock(home, claim.output, async () => {
    await removeClaim(home, claim);
    if ((await readClaims(home, claim.output)).length > 0) return false;
    await removeOutput(home, claim.output);
    return true;
  });
}
