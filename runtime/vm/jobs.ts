// A stage runs as a unit of its own, so it outlives the connection and the build that started it.
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Claim, StageRequest } from "../../schemas/stages.ts";
import { withLock } from "../host/file-lock.ts";
import { readIfPresent, remove, writeJson } from "../host/files.ts";
import { run } from "../host/run.ts";
import { hostPaths } from "./layout.ts";
import { thisRuntime } from "./prepare-host.ts";
import { liveUnits, stopUnits } from "./systemctl.ts";

const LONGEST_JOB = "12h";
const POLL_MS = 100;
const POLLS_FOR_A_LOOK_AT_THE_UNIT = 20;

type Job = Pick<Claim, "output" | "token">;

export const JOB_UNITS = "droidkiln-stage-*";

/** By output, so that another run of the same stage finds it. */
export const jobUnitOf = ({ output }: Job): string => `droidkiln-stage-${basename(output)}.service`;

/** `request` may hold secrets, and lasts only until the job has read it. */
export function filesOf({ output, token }: Job): Record<"request" | "log" | "status", string> {
  const stem = join(hostPaths.jobs, `${basename(output)}@${token}`);
  return { request: `${stem}.request`, log: `${stem}.log`, status: `${stem}.status` };
}

const latestFileOf = ({ output }: Job): string => join(hostPaths.jobs, `${basename(output)}.json`);
const isRunning = async (job: Job): Promise<boolean> =>
  (await liveUnits(jobUnitOf(job))).length > 0;

/** Returns the job to follow: the request's own, or an earlier one that still works on its output. */
export async function startJob(request: StageRequest): Promise<Job> {
  const { output, token } = request.claim;
  const [job, files] = [{ output, token }, filesOf(request.claim)];
  await mkdir(hostPaths.jobs, { recursive: true, mode: 0o700 });
  return withLock(`${latestFileOf(job)}.lock`, { timeoutMs: 120_000 }, async () => {
    if (existsSync(files.status)) return job;
    const latest = await readIfPresent<Job>(latestFileOf(job));
    if (latest && !existsSync(filesOf(latest).status) && (await isRunning(job))) return latest;
    // One that has written its status may still be ending.
    await stopUnits(jobUnitOf(job));
    await writeFile(files.request, JSON.stringify(request), { mode: 0o600 });
    await writeFile(files.log, "");
    await writeJson(latestFileOf(job), job);
    const properties = [
      ...[`StandardOutput=append:${files.log}`, `RuntimeMaxSec=${LONGEST_JOB}`],
      ...["EnvironmentFile=-/etc/environment", "KillMode=mixed"],
    ];
    await run("systemd-run", [
      ...["--quiet", "--collect", `--unit=${jobUnitOf(job)}`],
      ...properties.map((property) => `--property=${property}`),
      ...[process.execPath, thisRuntime(), "vm", "job", output, token],
    ]);
    return job;
  });
}

/** Prints a job's log, from its last line if it has some already. Returns whether it succeeded. */
async function follow(job: Job, report: (line: string) => void): Promise<boolean> {
  const files = filesOf(job);
  let shown: number | undefined;
  for (let polls = 1; ; polls++, await sleep(POLL_MS)) {
    const gone = polls % POLLS_FOR_A_LOOK_AT_THE_UNIT === 0 && !(await isRunning(job));
    const status = await readIfPresent<{ succeeded: boolean }>(files.status);
    const lines = (await readFile(files.log, "utf8")).split("\n").slice(0, -1);
    const error = lines.findIndex((line) => line.startsWith("error: "));
    lines.slice(shown ?? (error < 0 ? -1 : error)).forEach(report);
    shown = lines.length;
    if (status) return status.succeeded;
    if (!gone) continue;
    throw new DroidkilnError(
      "STAGE_INTERRUPTED",
      `${jobUnitOf(job)} was stopped or killed on the host.`,
      "Build again. If the host ran out of memory, `journalctl` there says so.",
    );
  }
}

/** Starts a stage or attaches to it, and follows it to its end. Safe to run any number of times. */
export async function runJob(
  request: StageRequest,
  report: (line: string) => void,
): Promise<boolean> {
  for (;;) {
    const job = await startJob(request);
    if (job.token === request.claim.token) return follow(job, report);
    report("attaching to the run that an earlier build started");
    if (!(await follow(job, report))) return false;
  }
}

/** Ends a claim's job if that still runs, and forgets it. */
export async function endJob(job: Job): Promise<void> {
  const latest = await readIfPresent<Job>(latestFileOf(job));
  if (latest?.token === job.token) await stopUnits(jobUnitOf(job));
  await Promise.all(Object.values(filesOf(job)).map(remove));
}
