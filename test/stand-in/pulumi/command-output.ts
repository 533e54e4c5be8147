// Follows provider/pkg/provider/{local,remote}/commandOutputs.go and util/util.go of pulumi-command.
import { isUtf8 } from "node:buffer";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { CommandState } from "./command-inputs.ts";

export interface Step {
  script: string;
  state: CommandState;
  signal: AbortSignal;
  /** Shows a passing status line beside the resource. */
  status(line: string): void;
  warn(message: string): void;
}

export interface Output {
  stdout: string;
  stderr: string;
}

export function previousOutput(state: CommandState): Record<string, string> {
  if (state.addPreviousOutputInEnv === false) return {};
  return {
    ...(state.stdout && { PULUMI_COMMAND_STDOUT: state.stdout }),
    ...(state.stderr && { PULUMI_COMMAND_STDERR: state.stderr }),
  };
}

/** The limit of Go's bufio.Scanner. */
const longestLine = 64 * 1024;

/** `ended` gives the reason for a failure, in Go's words, or nothing. */
export async function collectOutput(
  { script, state, status }: Step,
  streams: Record<keyof Output, Readable>,
  ended: Promise<string | undefined>,
): Promise<Output> {
  const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[], both: [] as Buffer[] };
  const { logging = "stdoutAndStderr" } = state;
  let unfinishedLine = Buffer.alloc(0);
  let tooLong = false;
  const logLine = (line: Buffer) => {
    tooLong ||= line.length >= longestLine;
    if (!tooLong) status(line.toString().replace(/\r$/, ""));
  };
  for (const name of ["stdout", "stderr"] as const) {
    streams[name].on("data", (chunk: Buffer) => {
      chunks[name].push(chunk);
      chunks.both.push(chunk);
      if (logging !== name && logging !== "stdoutAndStderr") return;
      unfinishedLine = Buffer.concat([unfinishedLine, chunk]);
      for (let end; (end = unfinishedLine.indexOf("\n")) >= 0;) {
        logLine(unfinishedLine.subarray(0, end));
        unfinishedLine = unfinishedLine.subarray(end + 1);
      }
    });
  }
  const drained = Object.values(streams).map((stream) => finished(stream, { writable: false }));
  const [failure] = await Promise.all([ended, Promise.allSettled(drained)]);
  if (unfinishedLine.length > 0) logLine(unfinishedLine);
  if (tooLong) throw new Error("stand-in: the official provider hangs on a logged line of 64 KiB");
  if (failure) {
    throw new Error(
      `${failure}: running ${JSON.stringify(script)}:\n${Buffer.concat(chunks.both)}`,
    );
  }
  const textOf = (parts: Buffer[]) => {
    const bytes = Buffer.concat(parts);
    if (!isUtf8(bytes)) throw new Error("stand-in: a protobuf string must be valid UTF-8");
    return bytes.toString().replace(/\n$/, "");
  };
  return { stdout: textOf(chunks.stdout), stderr: textOf(chunks.stderr) };
}
