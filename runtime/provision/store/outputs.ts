import { mkdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { stageOutput, type Claim, type StageKind } from "../../../schemas/stages.ts";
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

const isStackClaim = ({ owner }: Claim): boolean => owner.startsWith("stack:");

/** A step that was killed after its claim is in no stack's state, so nothing else would release that. */
async function dropEarlierClaims(home: string, claim: Claim): Promise<void> {
  if (!isStackClaim(claim)) return;
  const { output, owner, token } = claim;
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

function buildsOn({ stage }: Claim, output: string): boolean {
  return Object.entries(stage?.needs ?? {}).some(
    ([kind, key]) => stageOutput(kind as StageKind, key) === output,
  );
}

/**
 * Gives up a claim, and removes the output if nothing else uses it. A stack holds all that its stages
 * build on, so a stack's claim on a later stage is then one of a step that failed or was killed after
 * claiming. It is given up too. Returns the claims whose outputs are gone, later stages first.
 */
export async function releaseWithOrphans(home: string, claim: Claim): Promise<Claim[]> {
  const { output } = claim;
  const orphans = await withOutputLock(home, output, async () => {
    await removeClaim(home, claim);
    if ((await readClaims(home, output)).length > 0) return undefined;
    await removeOutput(home, output);
    return (await readClaims(home)).filter(
      (other) => isStackClaim(other) && buildsOn(other, output),
    );
  });
  if (!orphans) return [];
  const gone: Claim[] = [];
  for (const orphan of orphans) gone.push(...(await releaseWithOrphans(home, orphan)));
  return [...gone, claim];
}

/** Returns whether the output is gone. */
export async function releaseOutput(home: string, claim: Claim): Promise<boolean> {
  return (await releaseWithOrphans(home, claim)).length > 0;
}
