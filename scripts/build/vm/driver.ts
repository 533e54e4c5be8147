// The process that drives a builder. Usage: node DRIVER build|remove PID..., with a job on stdin.
import { existsSync } from "node:fs";
import { json } from "node:stream/consumers";
import { DroidkilnError, formatReport, reportOf } from "../../../schemas/errors.ts";
import { isRunningPulumi, pulumiAbove } from "../../../schemas/processes.ts";
import type { BuildJob } from "../../../stacks/providers/job.ts";
import { drive, type Driver } from "./lifetime.ts";

const WATCH_EVERY_MS = 200;

/** Aborts on a signal, or once any of the processes has ended. */
function interruption(pids: string[]): AbortSignal {
  const controller = new AbortController();
  const hint = "Build again. A finished first boot is kept.";
  const abort = (): void =>
    controller.abort(new DroidkilnError("CANCELLED", "The build was cancelled.", hint));
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, abort);
  const parent = process.ppid;
  // Its plugin outlives a killed Pulumi by minutes.
  const engine = pulumiAbove();
  setInterval(() => {
    if (engine && !isRunningPulumi(engine)) abort();
    if (process.ppid !== parent || !pids.every((pid) => existsSync(`/proc/${pid}`))) abort();
  }, WATCH_EVERY_MS);
  return controller.signal;
}

// Pulumi's provider hangs on a very long line, and can garble two streams.
function print(text: string): void {
  for (const line of text.split("\n")) console.log(line.slice(0, 2000));
}

export async function runDriver(workFor: Driver["workFor"]): Promise<never> {
  const [verb = "", ...pids] = process.argv.slice(2);
  // With its reader gone it must still remove the builder.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  // So must it if a program that it gave up on fails later.
  process.on("unhandledRejection", () => undefined);
  const interrupted = interruption(pids);
  const line = { update: print, keep: print, clear: () => undefined };
  try {
    const job = (await json(process.stdin)) as BuildJob;
    process.chdir(job.root);
    // A builder has keys of its own, and an agent that has gone would fail each remote command.
    delete process.env.SSH_AUTH_SOCK;
    Object.assign(process.env, {
      DROIDKILN_HOME: job.home,
      PULUMI_NODEJS_ROOT_DIRECTORY: job.root,
    });
    const result = await drive({ job, line, interrupted, workFor }, verb);
    if (result) console.log(JSON.stringify(result));
    process.exit(0);
  } catch (error) {
    print(formatReport(reportOf(error)));
    process.exit(2);
  }
}
