import { mkdir } from "node:fs/promises";
import { fullDisk, requireSpace } from "../../runtime/host/free-space.ts";
import { sweepScratch } from "../../runtime/provision/store/scratch.ts";
import { homeFolder } from "../../schemas/home.ts";
import { isRunningPulumi } from "../../schemas/processes.ts";
import { MIB } from "../../schemas/sizes.ts";
import { locksOf, type FileStack } from "../../stacks/backend-files.ts";

/** Little, because `destroy` needs it too. */
const STATE_BYTES = 2 * MIB;
/** A stage that fills the disk gives its space back sooner than this, and says more. */
const WATCH_EVERY_MS = 2000;

/**
 * Pulumi tries each failed write of its state for most of a minute, and no signal but SIGKILL ends
 * that.
 */
export async function withRoomForState<T>(stack: FileStack, work: () => Promise<T>): Promise<T> {
  const folder = stack.backend;
  await sweepScratch(homeFolder());
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await requireSpace(folder, STATE_BYTES, "Pulumi's state");
  let wasFull = false;
  let cause: Error | undefined;
  async function watch(): Promise<void> {
    const full = await fullDisk(folder);
    const pid = full && wasFull && locksOf(stack)[0]?.localPid;
    wasFull = full !== undefined;
    if (!pid || !isRunningPulumi(pid)) return;
    cause = full;
    process.kill(pid, "SIGKILL");
  }
  const timer = setInterval(() => void watch(), WATCH_EVERY_MS);
  try {
    return await work();
  } catch (error) {
    throw cause ?? error;
  } finally {
    clearInterval(timer);
  }
}
