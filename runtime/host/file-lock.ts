import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DroidkilnError } from "../../schemas/errors.ts";
import { missingProgram } from "./run.ts";

export interface FileLock {
  release(): Promise<void>;
}

/**
 * Takes an exclusive lock, or returns nothing if it is held. flock(1) locks the descriptor that we
 * keep open, so the kernel frees the lock when we die, and no lock is ever stale. Lock files stay:
 * removing one would let two processes lock different files of one name.
 */
export async function tryLock(path: string): Promise<FileLock | undefined> {
  await mkdir(dirname(path), { recursive: true });
  const file = await open(path, "a");
  const flock = spawn("flock", ["-n", "3"], { stdio: ["ignore", "ignore", "ignore", file.fd] });
  const [status] = (await once(flock, "exit").catch(async () => {
    await file.close();
    throw missingProgram("flock");
  })) as [number | null];
  if (status === 0) return { release: () => file.close() };
  await file.close();
  // Status 1 is a conflict. Any other failure would look like one for as long as the caller waits.
  if (status === 1 || status === null) return undefined;
  throw new DroidkilnError(
    "PROGRAM_FAILED",
    `${path} cannot be locked: flock exited with status ${status}.`,
    "Point DROIDKILN_HOME at a file system that has locks, such as a local disk.",
  );
}

/** Whether a process holds the lock just now. */
export async function isLocked(path: string): Promise<boolean> {
  const lock = await tryLock(path);
  await lock?.release();
  return !lock;
}

export interface LockOptions {
  timeoutMs: number;
  /** Called once, if another process holds the lock. */
  onWait?: () => void;
}

export async function withLock<T>(
  path: string,
  { timeoutMs, onWait }: LockOptions,
  work: () => Promise<T>,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  let lock = await tryLock(path);
  if (!lock) onWait?.();
  for (let pause = 10; !lock; pause = Math.min(pause * 2, 500)) {
    if (Date.now() > deadline) {
      throw new DroidkilnError(
        "BUSY",
        `Another process has held ${path} for ${timeoutMs / 1000} s.`,
        "Wait for the other droidkiln command to finish, or stop it.",
      );
    }
    await sleep(pause);
    lock = await tryLock(path);
  }
  try {
    return await work();
  } finally {
    await lock.release();
  }
}
