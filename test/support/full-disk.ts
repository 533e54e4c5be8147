// Runs droidkiln while a disk fills.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect } from "vitest";
import { packagePath } from "../../schemas/package-root.ts";
import type { RunOptions } from "./project.ts";

/** Waiting out a boot, or Pulumi's retries, would take far longer. */
const QUICK_MS = 180_000;

interface Cued extends RunOptions {
  /** The words that run a command where the disk is. */
  within?: string[];
  cue?: RegExp;
  act?: () => Promise<unknown>;
}

/** Does `act` once the command has said `cue`. The time counts from then. */
export async function droidkilnUntil(args: string[], { within = [], cwd, env, cue, act }: Cued) {
  const words = [...within, process.execPath, packagePath("dist/droidkiln.cjs"), ...args];
  const child = spawn(words[0], words.slice(1), { cwd, env: { ...process.env, ...env } });
  const closed = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (s) => (output += s));
  if (cue) {
    const hasCome = () => cue.test(output) || child.exitCode !== null;
    await expect.poll(hasCome, { timeout: 600_000, interval: 10 }).toBe(true);
    expect(output).toMatch(cue);
    await act();
  }
  const start = performance.now();
  const [status] = await closed;
  return { status, output, elapsed: performance.now() - start };
}

/** Returns the output. */
export function expectFullDisk(
  { status, output, elapsed }: Awaited<ReturnType<typeof droidkilnUntil>>,
  hint = "Free some space",
) {
  expect(/^error: [^]*\nhint: (.*) \[DISK_FULL\]$/m.exec(output)?.[1] ?? "", output).toContain(
    hint,
  );
  expect(status).toBe(2);
  expect(elapsed, output).toBeLessThan(QUICK_MS);
  return output;
}
