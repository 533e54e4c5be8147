import { join, quote } from "shlex";
import { DroidkilnError } from "../../schemas/errors.ts";
import { pollUntil } from "../host/deadline.ts";
import type { Guest } from "./guest.ts";
import { reseedAsRoot, reseedAsShell } from "./reseed.ts";

const CLOCK_TOLERANCE_MS = 1000;
const ADB_KEYS = "/data/misc/adb/adb_keys";
const UNROOT_TIMEOUT_MS = 30_000;

type SetTime = (now: Date) => string[];

/** Sets the clock and reads it back, in one call. */
async function trySetClock(
  guest: Guest,
  command: SetTime,
  aheadMs: number,
): Promise<{ errorMs: number; tookMs: number }> {
  const start = Date.now();
  // A variable of Android's shell, which saves starting `date`.
  const line = `${join(command(new Date(start + aheadMs)))} > /dev/null; echo $EPOCHREALTIME`;
  const shown = Number((await guest.shell(line)).stdout.toString()) * 1000;
  return { errorMs: Math.abs(Date.now() - shown), tookMs: Date.now() - start };
}

async function setClock(guest: Guest, command: SetTime): Promise<boolean> {
  const first = await trySetClock(guest, command, 0);
  if (first.errorMs <= CLOCK_TOLERANCE_MS) return true;
  // Setting a clock takes time itself, and most of all the first time.
  const second = await trySetClock(guest, command, first.tookMs / 2);
  // An overloaded guest cannot be set more closely than it answers.
  return second.errorMs <= CLOCK_TOLERANCE_MS + Math.max(first.tookMs, second.tookMs);
}

/** Open to the shell user since Android 9. */
const byAlarmService = (now: Date): string[] => ["cmd", "alarm", "set-time", `${now.getTime()}`];

function byDate(now: Date): string[] {
  const nearest = new Date(now.getTime() + 500).toISOString();
  return ["date", "-u", nearest.replace(/^(\d+)-(\d+)-(\d+)T(\d+):(\d+):(\d+).*/, "$2$3$4$5$1.$6")];
}

async function unroot(guest: Guest): Promise<void> {
  const ask = (): Promise<unknown> =>
    guest.use("adb unroot", UNROOT_TIMEOUT_MS, (adb) => adb.createSocketAndWait("unroot:"));
  // adbd may exit before its answer is out, and is away for a moment after it.
  const isBack = async (): Promise<boolean> => {
    if (!(await guest.isRoot())) return true;
    await ask().finally(() => guest.disconnect());
    return false;
  };
  if (await pollUntil(() => isBack().catch(() => false), UNROOT_TIMEOUT_MS * guest.patience))
    return;
  throw new DroidkilnError("ADB_OFFLINE", "adbd did not come back as the shell.", "Start again.");
}

/** Does nothing if the system refuses root. Leaves adbd running as the user that it had. */
async function asRoot(guest: Guest, work: () => Promise<unknown>): Promise<void> {
  const wasRoot = await guest.isRoot();
  if (!wasRoot && !(await guest.becomeRoot())) return;
  await work();
  if (!wasRoot) await unroot(guest);
}

/** Before a save for other copies, each of which gets one connection to replace the key, and so no root. */
export async function makeAdbKeyReplaceable(guest: Guest): Promise<void> {
  if (await guest.succeeds(["test", "-w", ADB_KEYS])) return;
  // Android has written the file anew, as its own.
  await asRoot(guest, () => guest.run(["chown", "2000", ADB_KEYS]));
}

/** adbd reads the file at each connection. */
export async function replaceAdbKey(guest: Guest, publicKey: string): Promise<void> {
  const { status, stderr } = await guest.shell(`echo ${quote(publicKey.trim())} > ${ADB_KEYS}`);
  if (status !== 0) throw new Error(`its adb key could not be replaced: ${stderr.trim()}`);
}

const CAVEATS = {
  clock: "its clock could not be set, and is wrong until Android syncs it",
  random:
    "its kernel could not be made to reseed, so for up to five minutes it may give the same random bytes as another copy; a cold start avoids that",
};

/** After a pause, in which the guest's clock stood still. Returns what could not be put right. */
export async function catchUp(guest: Guest): Promise<string[]> {
  return (await setClock(guest, byAlarmService)) ? [] : [CAVEATS.clock];
}

/**
 * Gives a restored guest the time, and randomness that no other copy has. Root, which restarts
 * adbd, is used only for what the shell user cannot do. Returns what could not be put right.
 */
export async function wake(guest: Guest, hasRoot: boolean): Promise<string[]> {
  let [random, clock] = await Promise.all([reseedAsShell(guest), setClock(guest, byAlarmService)]);
  if (hasRoot && !(random && clock)) {
    await asRoot(guest, async () => {
      random ||= await reseedAsRoot(guest);
      clock ||= await setClock(guest, byDate);
    });
  }
  return [...(clock ? [] : [CAVEATS.clock]), ...(random ? [] : [CAVEATS.random])];
}
