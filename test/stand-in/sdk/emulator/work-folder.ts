import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, statSync, utimes } from "node:fs";

/** Not under TMPDIR, which may be too long for the path of a socket. */
const [PARENT, PREFIX] = ["/tmp/", "droidkiln-stand-in-emulator-"];
const ABANDONED_MS = 5 * 60_000;

export function removeWorkFolder(folder: string): void {
  spawnSync("chmod", ["-R", "u+rwx", folder]);
  spawnSync("rm", ["-rf", folder]);
}

/** A killed emulator leaves its guest's files, so each one touches its own and removes stale ones. */
export function makeWorkFolder(): string {
  for (const name of readdirSync(PARENT).filter((entry) => entry.startsWith(PREFIX))) {
    const touched = statSync(PARENT + name, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - touched > ABANDONED_MS) removeWorkFolder(PARENT + name);
  }
  const folder = mkdtempSync(PARENT + PREFIX);
  setInterval(() => utimes(folder, new Date(), new Date(), () => undefined), 10_000).unref();
  return folder;
}
