import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { withLock } from "../../runtime/host/file-lock.ts";
import { remove } from "../../runtime/host/files.ts";
import { cachePath } from "./cache.ts";
import { findProgram, isExecutable } from "./find-program.ts";
import { installPulumi, pulumiVersion } from "./pulumi-install.ts";

export { ensureCommandPlugin, hasCommandPlugin, hasLanguageHost } from "./pulumi-plugins.ts";

export interface Pulumi {
  /** Holds `pulumi`. It may not be on PATH. */
  binDir: string;
}

/** Ends in `bin`, so that its parent serves as the `root` of Automation API's `PulumiCommand`. */
function cachedBinDir(): string {
  return cachePath(`pulumi-${pulumiVersion}-${process.arch}`, "bin");
}

/** Looks on PATH, then in the cache. Starts no program. */
export function findPulumi(): Pulumi | undefined {
  const onPath = findProgram("pulumi");
  if (onPath) return { binDir: dirname(onPath) };
  const binDir = cachedBinDir();
  return isExecutable(join(binDir, "pulumi")) ? { binDir } : undefined;
}

export async function ensurePulumi(say: (line: string) => void): Promise<Pulumi> {
  const found = findPulumi();
  if (found) return found;
  const binDir = cachedBinDir();
  const onWait = (): void => say("Waiting for another process that is installing Pulumi.");
  await withLock(`${binDir}.lock`, { timeoutMs: 3_600_000, onWait }, async () => {
    if (findPulumi()) return;
    const work = `${binDir}.partial`;
    await Promise.all([remove(work), remove(binDir)]);
    await mkdir(work);
    try {
      await rename(await installPulumi(work, say), binDir);
    } finally {
      await remove(work);
    }
    say(`Pulumi ${pulumiVersion} is in ${binDir}.`);
  });
  return { binDir };
}
