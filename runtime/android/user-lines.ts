import { DroidkilnError } from "../../schemas/errors.ts";
import { lastLinesOf } from "../host/child.ts";
import type { Guest } from "./guest.ts";

const LINE_TIMEOUT_MS = 10 * 60_000;

/** Runs one entry of a spec's `run`. */
export async function runUserLine(
  guest: Guest,
  line: string,
  report: (line: string) => void,
): Promise<void> {
  const shown = line.trim().replace(/\s+/g, " ").slice(0, 120);
  report(`running ${shown}`);
  // -e, so that a failure in the middle of a block is not hidden by its last line.
  const { status, stdout, stderr } = await guest.shell(`set -e\n${line}`, {
    timeoutMs: LINE_TIMEOUT_MS,
  });
  if (status === 0) return;
  throw new DroidkilnError(
    "RUN_FAILED",
    `\`${shown}\` ended with status ${status}.\n${lastLinesOf(stdout.toString() + stderr)}`.trim(),
    "Correct that entry of `run`, or end it with `|| true` if it may fail. It runs inside Android, so leave out `adb shell`.",
  );
}
