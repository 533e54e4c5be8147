import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { parseReport } from "../../schemas/errors.ts";

/** Runs a program within a job, whose unit has the deadline. Returns its output. */
export async function runStreaming(
  [program = "", ...args]: string[],
  stdin = "",
  onLine?: (line: string) => void,
): Promise<string> {
  const child = spawn(program, args);
  child.stdin.on("error", () => undefined).end(stdin);
  let stdout = "";
  createInterface({ input: child.stdout }).on("line", (line) => {
    stdout += `${line}\n`;
    if (!/^error: /m.test(stdout)) onLine?.(line);
  });
  const [stderr, [status, signal]] = await Promise.all([
    text(child.stderr),
    once(child, "close") as Promise<[number | null, string | null]>,
  ]);
  if (status === 0) return stdout;
  const cause = stderr.trim().slice(-2000) || `${program} ended with ${String(status ?? signal)}`;
  throw parseReport(stdout) ?? new Error(cause);
}
