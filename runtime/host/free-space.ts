import { statfs } from "node:fs/promises";
import { DroidkilnError } from "../../schemas/errors.ts";
import { formatBytes } from "../../schemas/sizes.ts";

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
    "Free some space (`droidkiln prune`), or point DROIDKILN_HOME at a larger disk.",
  );
}
