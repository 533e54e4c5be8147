import { lstat, readdir, readFile, readlink, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { pollUntil } from "../../host/deadline.ts";
import { engineStillRunning } from "../errors.ts";
import { emulatorFiles } from "./files.ts";

/**
 * Marks every process that a boot starts. crashpad_handler and netsimd leave the emulator's process
 * group and outlive it, but they keep its environment.
 */
export const MARK_VARIABLE = "DROIDKILN_MACHINE";

const EXIT_TIMEOUT_MS = 10_000;

/** Names a folder on this host, whatever it is renamed to, and whichever container sees it. */
export async function markOf(folder: string): Promise<string> {
  const { dev, ino, birthtimeNs } = await stat(folder, { bigint: true });
  return [dev, ino, birthtimeNs].join("-");
}

/** Processes that have ended, or that are another user's, count as no. */
async function processesWhere(test: (procFolder: string) => Promise<boolean>): Promise<number[]> {
  const pids = (await readdir("/proc")).map(Number).filter((pid) => pid && pid !== process.pid);
  const found: number[] = [];
  for (const pid of pids) if (await test(`/proc/${pid}`).catch(() => false)) found.push(pid);
  return found;
}

async function startedFor(folder: string): Promise<number[]> {
  const entry = `${MARK_VARIABLE}=${await markOf(folder)}`;
  return processesWhere(async (proc) =>
    (await readFile(join(proc, "environ"), "latin1")).split("\0").includes(entry),
  );
}

/** Readers do not count: machines derived from this one share its base disks. */
async function writingTo(folder: string): Promise<number[]> {
  const avd = await realpath(join(folder, emulatorFiles.avd));
  async function isWriter(descriptor: string): Promise<boolean> {
    const path = await readlink(descriptor);
    if (!path.startsWith(`${avd}/`) || !((await lstat(descriptor)).mode & 0o200)) return false;
    // In another container the same path is another file.
    const [theirs, ours] = await Promise.all([stat(descriptor), stat(path)]);
    return theirs.ino === ours.ino && theirs.dev === ours.dev;
  }
  return processesWhere(async (proc) => {
    const descriptors = (await readdir(join(proc, "fd"))).map((fd) => join(proc, "fd", fd));
    return (await Promise.all(descriptors.map((fd) => isWriter(fd).catch(() => false)))).includes(
      true,
    );
  });
}

/** Throws if a process was started for this machine, or has one of its disks open for writing. */
export async function requireNoProcess(folder: string): Promise<void> {
  const [pid] = [...(await startedFor(folder)), ...(await writingTo(folder))];
  if (pid === undefined) return;
  const name = await readFile(`/proc/${pid}/comm`, "utf8").catch(() => "ending");
  throw engineStillRunning(`process ${pid} (${name.trim()}) uses ${folder}.`);
}

/** Ends what this machine's boots have left behind, and nothing else. */
export async function endLeftovers(folder: string): Promise<void> {
  await pollUntil(async () => {
    const pids = await startedFor(folder);
    for (const pid of pids) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It has just ended.
      }
    }
    return pids.length === 0;
  }, EXIT_TIMEOUT_MS);
}
