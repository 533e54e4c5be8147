import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { Readable, type Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { DroidkilnError, parseReport } from "../../schemas/errors.ts";

export const DEFAULT_TIMEOUT_MS = 120_000;
export const TRANSFER_TIMEOUT_MS = 6 * 3600_000;

export interface ExecOptions {
  /** Text, or a file of this machine. */
  stdin?: string | { file: string };
  onLine?: (line: string) => void;
  timeoutMs?: number;
}

/** Runs a command whose words stay words. Returns its output, and throws if it fails. */
export type Exec = (words: string[], options?: ExecOptions) => Promise<string>;

/** Feeds a command that has started, and collects its answer. */
export async function converse(
  words: string[],
  streams: { stdin: Writable; stdout: Readable; stderr: Readable },
  status: Promise<unknown>,
  { stdin = "", onLine }: ExecOptions,
): Promise<string> {
  const input = typeof stdin === "string" ? Readable.from([stdin]) : createReadStream(stdin.file);
  // A command that stops reading says why by its status.
  input.pipe(streams.stdin.on("error", () => undefined));
  const unreadable = new Promise<never>((_resolve, reject) => input.on("error", reject));
  let stdout = "";
  streams.stdout.setEncoding("utf8").on("data", (chunk: string) => (stdout += chunk));
  if (onLine) createInterface({ input: streams.stdout }).on("line", onLine);
  const [stderr, code] = await Promise.race([
    Promise.all([text(streams.stderr), status]),
    unreadable,
  ]).finally(() => input.destroy());
  if (code === 0) return stdout;
  throw (
    parseReport(stdout) ??
    new DroidkilnError(
      "HOST_COMMAND_FAILED",
      `${words[0] ?? ""} failed on the host: ${stderr.trim().slice(-1000) || String(code)}`,
      "Check the host's free disk space, and that it has what the docs of its target ask for.",
    )
  );
}

export const execHere: Exec = (words, options = {}) => {
  const [program = "", ...args] = words;
  const child = spawn(program, args, { timeout: options.timeoutMs ?? DEFAULT_TIMEOUT_MS });
  const status = once(child, "close").then(([code, signal]: unknown[]) => code ?? signal);
  return converse(words, child, status, options);
};

export const succeeds = (command: Promise<unknown>): Promise<boolean> =>
  command.then(
    () => true,
    (error: unknown) => {
      if (error instanceof DroidkilnError && error.code === "HOST_COMMAND_FAILED") return false;
      throw error;
    },
  );
