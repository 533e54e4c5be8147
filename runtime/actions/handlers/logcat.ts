// Filters run here, not in logcat: its count comes before its filters, and a tag could pass for an option.
import { join as joinWords, quote } from "shlex";
import type { Arguments, LogLines } from "../../../schemas/generated/actions.ts";
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { AdbClient } from "../../android/adb-client.ts";
import { logMatcher, parseLogLine, type LogFilter, type LogLine } from "../../android/log-lines.ts";
import { Head, startProcess } from "../../android/process.ts";
import { pollUntil } from "../../host/deadline.ts";
import type { Context, Handler } from "../context.ts";

const FIRST_TRY_ENTRIES = 2000;
const RECONNECT_MS = 30_000;

const entriesOf = (lines: string[]): LogLine[] => lines.flatMap((line) => parseLogLine(line) ?? []);
const textOf = (entries: LogLine[]): string => entries.map(({ line }) => line).join("\n");

async function pidsOf(guest: AdbClient, filter: LogFilter): Promise<string[]> {
  if (filter.package === undefined) return [];
  return (
    (await guest.shell(joinWords(["pidof", filter.package]))).stdout.toString().match(/\d+/g) ?? []
  );
}

export const logcat: Handler<"logcat"> = async ({ lines, ...filter }, { session }) => {
  const { guest } = session();
  const pids = await pidsOf(guest, filter);
  const read = async (...range: string[]): Promise<LogLine[]> =>
    entriesOf((await guest.run(["logcat", "-v", "threadtime", ...range])).split("\n"));
  // The whole log can be many megabytes, and its end is mostly enough.
  const end = await read("-t", String(FIRST_TRY_ENTRIES));
  let found = end.filter(logMatcher(filter, pids));
  if (found.length <= lines && end.length >= FIRST_TRY_ENTRIES)
    found = (await read("-d")).filter(logMatcher(filter, pids));
  return { text: textOf(found.slice(-lines)), cut: found.length > lines };
};

/** Whole lines, as many as have come. Ends when the connection does. */
async function* batchesOf(output: AsyncIterable<Uint8Array>): AsyncIterable<string[]> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of output) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
    rest = lines.pop() ?? "";
    yield lines;
  }
}

export async function* followLogcat(
  filter: Arguments["followLogcat"],
  { session, signal, inTurn }: Context,
): AsyncIterable<LogLines> {
  // The device's own clock, read in turn, so that the lines of every later action are seen.
  const now = await inTurn(async () =>
    (await session().guest.shell("echo $EPOCHREALTIME")).stdout.toString().trim(),
  );
  const matches = logMatcher(filter, await pidsOf(session().guest, filter));
  let last: string | undefined;
  const isBack = async (): Promise<boolean> => signal.aborted || session().guest.answers();
  do {
    const resumedAt = last ?? "";
    const stop = new AbortController();
    try {
      const child = await startProcess(
        session().guest,
        `exec logcat -v threadtime -T ${quote(last ?? now)}`,
        AbortSignal.any([signal, stop.signal]),
      );
      const complaints = new Head(child.stderr, 1000);
      complaints.done.catch(() => undefined);
      for await (const lines of batchesOf(child.stdout)) {
        const entries = entriesOf(lines).filter(({ time }) => time !== resumedAt);
        last = entries.at(-1)?.time ?? last;
        const found = entries.filter(matches);
        if (found.length > 0) yield { text: textOf(found) };
      }
      if (
        await child.exited.then(
          () => true,
          () => false,
        )
      )
        throw new DroidkilnError(
          "GUEST_COMMAND_FAILED",
          `logcat ended: ${complaints.text.trim()}`,
          "Follow the log again.",
        );
    } finally {
      stop.abort();
    }
  } while (await pollUntil(() => isBack().catch(() => false), RECONNECT_MS));
  throw new DroidkilnError(
    "ADB_OFFLINE",
    "The device went away, and has not come back.",
    "Follow the log again once it has.",
  );
}
