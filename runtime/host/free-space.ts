import { statfs } from "node:fs/promises";
import { DroidkilnError, MAKE_ROOM } from "../../schemas/errors.ts";
import { formatBytes, MIB } from "../../schemas/sizes.ts";
import { untilAborted } from "./abort.ts";

/** File systems refuse writes a little before their last byte. */
const FULL_BELOW = 2 * MIB;
const WATCH_EVERY_MS = 500;

export async function freeBytes(folder: string): Promise<number> {
  const { bavail, bsize } = await statfs(folder);
  return bavail * bsize;
}

/** `purpose` opens the message, as in "First boot". */
export async function requireSpace(folder: string, bytes: number, purpose: string): Promise<void> {
  const available = await freeBytes(folder);
  if (available >= bytes) return;
  throw new DroidkilnError(
    "DISK_FULL",
    `${purpose} needs ${formatBytes(bytes)} in ${folder}, which has ${formatBytes(available)} free.`,
    MAKE_ROOM,
  );
}

/** The error to give, if the folder's disk is full. */
export async function fullDisk(folder: string): Promise<DroidkilnError | undefined> {
  if ((await freeBytes(folder).catch(() => Infinity)) >= FULL_BELOW) return undefined;
  return new DroidkilnError("DISK_FULL", `The disk that holds ${folder} is full.`, MAKE_ROOM);
}

/**
 * Fails at once if the disk fills, for work that would not: an engine pauses its guest then. A full
 * disk is also the cause of any other failure. The caller ends what `work` has started.
 */
export async function whileRoomIn<T>(
  folder: string,
  work: (filled: AbortSignal) => Promise<T>,
): Promise<T> {
  const filled = new AbortController();
  const timer = setInterval(() => {
    void fullDisk(folder).then((error) => error && filled.abort(error));
  }, WATCH_EVERY_MS);
  try {
    return await untilAborted(work(filled.signal), filled.signal);
  } catch (error) {
    throw (await fullDisk(folder)) ?? error;
  } finally {
    clearInterval(timer);
  }
}
