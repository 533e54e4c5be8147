import { quote } from "shlex";
import { DroidkilnError } from "../../schemas/errors.ts";
import { pollUntil } from "../host/deadline.ts";
import type { Guest } from "./guest.ts";
import { reseedAsRoot, reseedAsShell } from "./reseed.ts";

const CLOCK_TOLERANCE_MS = 1000;
/** Setting a clock takes time itself, and most of all the first time. */
const CLOCK_ATTEMPTS = 2;
const ADB_KEYS = "/data/misc/adb/adb_keys";
const UNROOT_TIMEOUT_MS = 30_000;

/** How far off the guest's clock is at least. */
async function clockErrorMs(guest: Guest): Promise<number> {
  const before = Date.now();
  // A variable of Android's shell, which saves starting `date`.
  const shown = Number((await guest.shell("echo $EPOCHREALTIME")).stdout.toString()) * 1000;
  return Math.max(before - shown, shown - Date.now(), 0);
}

async function setClock(guest: Guest, command: (now: Date) => string[]): Promise<boolean> {
  let [errorMs, tookMs] = [await clockErrorMs(guest), 0];
  for (let attempt = 0; attempt < CLOCK_ATTEMPTS && errorMs > CLOCK_TOLERANCE_MS; attempt++) {
    const start = Date.now();
    if (!(await guest.succeeds(command(new Date(start + tookMs / 2))))) return false;
    tookMs = Date.now() - start;
    errorMs = await clockErrorMs(guest);
  }
  // An overloaded guest cannot be set more closely than it answers.
  return errorMs <= CLOCK_TOLERANCE_MS + tookMs;
}

/** Open to the shell user since Android 9. */
const byAlarmService = (now: Date): string[] => ["cmd", "alarm", "set-time", `${now.getTime()}`];

function byDate(now: Date): string[] {
  const nearest = new Date(now.getTime() + 500).toISOString();
  return ["date", "-u", nearest.replace(/^(\d+)-(\d+)-(\d+)T(\d+):(\d+):(\d+).*/, "$2$3$4$5$1.$6")];
}

const isRoot = async (guest: Guest): Promise<boolean> => (await guest.run(["id", "-u"])) === "0";

async function unroot(guest: Guest): Promise<void> {
  const ask = (): Promise<unknown> =>
    guest.use("adb unroot", UNROOT_TIMEOUT_MS, (adb) => adb.createSocketAndWait("unroot:"));
  // adbd may exit before its answer is out, and is away for a moment after it.
  const isBack = async (): Promise<boolean> => {
    if (!(await isRoot(guest))) return true;
    await ask().finally(() => guest.disconnect());
    return false;
  };
  if (await pollUntil(() => isBack().catch(() => false), UNROOT_TIMEOUT_MS * guest.patience))
    return;
  throw new DroidkilnError("ADB_OFFLINE", "adbd did not come back as the shell.", "Start again.");
}

/** Does nothing if the system refuses root. Leaves adbd running as the user that it had. */
async function asRoot(guest: Guest, work: () => Promise<void>): Promise<void> {
  if (await isRoot(guest)) return work();
  if (!(await guest.becomeRoot())) return;
  await work();
  await unroot(guest);
}

/** adbd reads the file at each connection. `asSaved` has the old key, and `guest` the new one. */
export async function replaceAdbKey(
  asSaved: Guest,
  guest: Guest,
  publicKey: string,
): Promise<void> {
  const line = `echo ${quote(publicKey.trim())} > ${ADB_KEYS}`;
  try {
    if ((await asSaved.shell(line)).status === 0) return;
    // Android has written the file anew, as its own.
    await asSaved.becomeRoot();
    await asSaved.run(["sh", "-c", line]);
  } finally {
    asSaved.disconnect();
  }
  await unroot(guest);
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
  let random = await reseedAsShell(guest);
  let clock = await setClock(guest, byAlarmService);
  if (hasRoot && !(random && clock)) {
    await asRoot(guest, async () => {
      random ||= await reseedAsRoot(guest);
      clock ||= await setClock(guest, byDate);
    });
  }
  return [...(clock ? [] : [CAVEATS.clock]), ...(random ? [] : [CAVEATS.random])];
}
