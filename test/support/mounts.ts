// A mount namespace of a test's own, which ends with the test's process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, statfsSync } from "node:fs";
import { expect } from "vitest";
import { freeBytes } from "../../runtime/host/free-space.ts";
import { execute } from "./project.ts";

export const canMount = process.getuid?.() === 0;

export async function privateMounts() {
  const holder = spawn("unshare", ["--mount", "--propagation=private", "cat"]);
  holder.stdin.write("\n");
  await once(holder.stdout, "data", { signal: AbortSignal.timeout(30_000) });
  /** The words that run a command in it. */
  const enter = (cwd = "/") => ["nsenter", `--target=${holder.pid}`, "--mount", "env", "-C", cwd];
  async function run(...words: string[]) {
    const [program, ...args] = [...enter(), ...words];
    const { status, output } = await execute(program, args);
    expect(status, output).toBe(0);
  }
  /** How this process reaches a path of it. */
  const outside = (path: string) => `/proc/${holder.pid}/root${path}`;

  /** A disk in memory, on which nothing is taken until it is written. */
  async function disk(folder: string) {
    mkdirSync(outside(folder), { recursive: true });
    await run("mount", "-t", "tmpfs", "-o", "size=16G", "tmpfs", folder);
    const resize = (bytes: number) => ["mount", "-o", `remount,size=${bytes}`, folder];
    return {
      free: () => freeBytes(outside(folder)),
      empty: () => run(...resize(16 * 2 ** 30)),
      /** As if others had filled it. A size below what is used by then is refused, and tried again. */
      leave: (bytes: number) =>
        expect
          .poll(
            async () => {
              const { blocks, bfree, bsize } = statfsSync(outside(folder));
              await run(...resize(Math.max((blocks - bfree) * bsize + bytes, bsize)));
              return true;
            },
            { timeout: 30_000 },
          )
          .toBe(true),
    };
  }
  return { enter, run, outside, disk, close: () => void holder.stdin.end() };
}

export type PrivateMounts = Awaited<ReturnType<typeof privateMounts>>;
export type Disk = Awaited<ReturnType<PrivateMounts["disk"]>>;
