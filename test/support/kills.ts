// Kills a build again and again, at seeded moments, each time after it has gone on from the last kill.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { pollUntil } from "../../runtime/host/deadline.ts";
import type { RunOptions } from "./project.ts";

const CUE_TIMEOUT_MS = 600_000;

/** The kill comes at a random time within `withinMs` of the cue, or when `until` shows if that is sooner. */
export interface Moment {
  cue: RegExp;
  withinMs: number;
  until?: RegExp;
}

/** In the progress of `droidkiln build`. */
export const endOf = (stage: string) => new RegExp(`^${stage} +(done in|cached)`, "m");

/** Within a stage, after one of its own lines or the end of the stage before it. */
export function during(stage: string, cue: string | RegExp, withinMs: number): Moment {
  const pattern = typeof cue === "string" ? new RegExp(`^${stage} +${cue}`, "m") : cue;
  return { cue: pattern, withinMs, until: endOf(stage) };
}

export interface Chain extends RunOptions {
  command: string[];
  moments: Moment[];
  /** Where cues show. Default: the command's output. */
  log?: (output: string) => string;
  /** Told whether all that the command had started was killed with it. */
  afterKill(output: string, wholeTree: boolean): Promise<void>;
  /** For what the killed process had started to end by itself. */
  orphanMs?: number;
}

function signal(pid: number, name: NodeJS.Signals) {
  try {
    process.kill(pid, name);
  } catch {
    // It has just ended.
  }
}

function childrenOf(pid: number) {
  try {
    return readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" "))
      .filter(Boolean)
      .map(Number);
  } catch {
    return [];
  }
}

/** With `freeze`, none can start another or react to another's end. */
function treeOf(pid: number, freeze: boolean): number[] {
  if (freeze) signal(pid, "SIGSTOP");
  return [pid, ...childrenOf(pid).flatMap((child) => treeOf(child, freeze))];
}

async function survivorsOf(pids: number[], timeoutMs: number) {
  const left = () => (pids = pids.filter((pid) => existsSync(`/proc/${pid}/exe`)));
  await pollUntil(async () => left().length === 0, timeoutMs);
  const commands = pids.map((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8"));
  for (const pid of pids) signal(pid, "SIGKILL");
  return commands;
}

/** No run may fail by itself, and no process may stay. The caller then runs the build to its end. */
export async function killRepeatedly(chain: Chain) {
  const { command, moments, cwd, env, log, afterKill, orphanMs = 30_000 } = chain;
  const draw = fc.noBias(fc.record({ percent: fc.nat(99), wholeTree: fc.boolean() }));
  const seed = Number(process.env.DROIDKILN_TEST_SEED ?? fc.readConfigureGlobal().seed);
  const draws = fc.sample(draw, { numRuns: moments.length, seed: seed + moments.length });
  const survivors: Promise<string[]>[] = [];
  for (const [index, { cue, withinMs, until }] of moments.entries()) {
    const { percent, wholeTree } = draws[index];
    const build = spawn(command[0], command.slice(1), { cwd, env: { ...process.env, ...env } });
    const ended = once(build, "exit");
    let output = "";
    for (const stream of [build.stdout, build.stderr]) stream.on("data", (s) => (output += s));
    // A build that hangs ends by this, and fails the check that it still runs.
    const deadline = setTimeout(() => build.kill("SIGKILL"), CUE_TIMEOUT_MS);
    const text = () => log?.(output) ?? output;
    const isOver = () => (build.exitCode ?? build.signalCode) !== null || until?.test(text());
    const waitFor = async (hasCome: () => boolean) => {
      while (!hasCome() && !isOver()) await sleep(5);
    };
    await waitFor(() => cue.test(text()));
    const at = performance.now() + (withinMs * percent) / 100;
    await waitFor(() => performance.now() >= at);

    clearTimeout(deadline);
    expect(build.exitCode ?? build.signalCode, output).toBeNull();
    const tree = treeOf(build.pid, wholeTree);
    for (const pid of wholeTree ? tree : [build.pid]) signal(pid, "SIGKILL");
    await ended;
    const last = text().trim().split("\n").at(-1);
    console.log(`kill ${index + 1}, of ${wholeTree ? "all" : "the top"} (${tree.length}): ${last}`);
    expect(output).not.toMatch(/^error/m);
    survivors.push(survivorsOf(tree, orphanMs));
    await afterKill(output, wholeTree);
  }
  expect((await Promise.all(survivors)).flat()).toEqual([]);
}
