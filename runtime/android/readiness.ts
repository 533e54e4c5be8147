import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { pollUntil } from "../host/deadline.ts";
import { focusedWindow, hasSharedStorage, isErrorDialog } from "./dumps.ts";
import { readApiLevel } from "./facts.ts";
import type { Guest } from "./guest.ts";

const REPORT_EVERY_MS = 5000;
/** Long enough for a first boot that installs the key late. */
const UNAUTHORIZED_LIMIT_MS = 30_000;
const STORAGE_TIMEOUT_MS = 20_000;

/** `sys.boot_completed` can be 1 while any of these is missing. */
const services = [
  { name: "package", command: "pm path android", answer: "package:" },
  { name: "input", command: "dumpsys input", answer: "Input Dispatcher State" },
  { name: "window", command: "wm size", answer: "Physical size" },
  { name: "settings", command: "service check settings", answer: ": found" },
];

export async function currentFocus(guest: Guest): Promise<string | undefined> {
  // The line moved in Android 10. The whole dump would also hold that of the last ANR.
  const api = await readApiLevel(guest);
  return focusedWindow(await guest.run(["dumpsys", "window", api < 29 ? "windows" : "displays"]));
}

async function dismissErrorDialog(guest: Guest, title: string): Promise<void> {
  // Up to Android 12 an ANR dialog may heed only its buttons. These keys press Close or Wait.
  if (title.includes("Not Responding") && (await readApiLevel(guest)) < 33)
    await guest.run(["input", "keyevent", "KEYCODE_DPAD_DOWN", "KEYCODE_ENTER"]);
  else await guest.run(["am", "broadcast", "-a", "android.intent.action.CLOSE_SYSTEM_DIALOGS"]);
}

/** /sdcard is mounted after boot completes, and what root puts there earlier is lost. A system may have none. */
async function waitForSharedStorage(guest: Guest): Promise<void> {
  await pollUntil(
    async () => hasSharedStorage((await guest.shell("dumpsys mount")).stdout.toString()),
    STORAGE_TIMEOUT_MS * guest.patience,
  );
}

/** What keeps the guest from being ready, or nothing. Dismisses an error dialog that it meets. */
async function obstacle(guest: Guest): Promise<string | undefined> {
  if ((await guest.property("sys.boot_completed")) !== "1")
    return "Android has not finished booting";
  for (const { name, command, answer } of services) {
    if (!(await guest.shell(command)).stdout.includes(answer))
      return `the ${name} service does not answer`;
  }
  const focus = (await currentFocus(guest)) ?? "";
  // This placeholder is shown until the user's storage is unlocked.
  if (focus.endsWith("FallbackHome")) return "the home screen has not started";
  if (!isErrorDialog(focus)) return undefined;
  await dismissErrorDialog(guest, focus);
  return `a dialog has focus (${focus})`;
}

export interface ReadinessOptions {
  timeoutMs: number;
  /** Ends the wait with its reason. */
  signal: AbortSignal;
  report: (line: string) => void;
}

/** Ready: adb answers, boot is complete, the core services answer, and no error dialog has focus. */
export async function waitUntilReady(
  guest: Guest,
  { timeoutMs, signal, report }: ReadinessOptions,
): Promise<void> {
  const start = performance.now();
  let last = { cause: "", reportedAt: 0 };
  let refusedSince: number | undefined;
  const explain = (error: unknown): string => {
    if (codeOf(error) === "ADB_UNAUTHORIZED") {
      refusedSince ??= performance.now();
      if (performance.now() - refusedSince > UNAUTHORIZED_LIMIT_MS * guest.patience) throw error;
    }
    return messageOf(error).replace(/\.$/, "");
  };
  const ready = await pollUntil(async () => {
    signal.throwIfAborted();
    const cause = await obstacle(guest).catch(explain);
    if (cause === undefined) return true;
    const elapsed = performance.now() - start;
    if (!signal.aborted && (cause !== last.cause || elapsed - last.reportedAt > REPORT_EVERY_MS)) {
      report(
        `booting, ${formatDuration(elapsed)} of at most ${formatDuration(timeoutMs)}: ${cause}`,
      );
      last = { cause, reportedAt: elapsed };
    }
    return false;
  }, timeoutMs);
  if (ready) return waitForSharedStorage(guest);
  throw new DroidkilnError(
    "BOOT_TIMEOUT",
    `Android was not ready after ${formatDuration(timeoutMs)}: ${last.cause}.`,
    "On a slow host, allow more with --boot-timeout (stack config: bootTimeout).",
  );
}
