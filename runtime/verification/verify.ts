import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import type { CheckResult, Manifest, Verification } from "../../schemas/generated/manifest.ts";
import { deriveMachine } from "../engines/machine-folder.ts";
import { renewAdbKey } from "../engines/own-key.ts";
import type { RunningMachine } from "../engines/running-machine.ts";
import { startMachine, type Started } from "../engines/start.ts";
import { remove } from "../host/files.ts";
import { fullDisk, whileRoomIn } from "../host/free-space.ts";
import { readManifest } from "../provision/images.ts";
import { withScratch } from "../provision/store/scratch.ts";
import { checks } from "./checks.ts";

export interface VerifyOptions {
  home: string;
  /** Receives logs, logcat and a screenshot if a check fails. */
  evidenceFolder: string;
  screenshotFile?: string;
  bootTimeoutMs?: number;
  report: (line: string) => void;
}

const secondsSince = (start: number): number => Math.round(performance.now() - start) / 1000;

async function attempt(name: string, work: () => Promise<string>): Promise<CheckResult> {
  const start = performance.now();
  const outcome = await work().then(
    (detail) => ({ status: "passed" as const, detail }),
    (error: unknown) => ({ status: "failed" as const, detail: messageOf(error) }),
  );
  return { name, ...outcome, seconds: secondsSince(start) };
}

function skipped(name: string, detail: string): CheckResult {
  return { name, status: "skipped", detail, seconds: 0 };
}

/** Starts a disposable copy of a bundle, gives it to `work` whether or not it came up, and ends it. */
function withDevice(
  folder: string,
  { home, evidenceFolder, bootTimeoutMs, report }: VerifyOptions,
  coldReason: string | undefined,
  work: (boot: CheckResult, started?: Started) => Promise<CheckResult[]>,
): Promise<CheckResult[]> {
  return withScratch(home, async (scratch) => {
    const launched: RunningMachine[] = [];
    let started: Started | undefined;
    let failure: unknown;
    const check = async (signal: AbortSignal): Promise<CheckResult[]> => {
      const boot = await attempt("boot", async () => {
        started = await startMachine(scratch, {
          async prepare(start) {
            await remove(scratch);
            await deriveMachine(folder, scratch, "refer", { start, disposable: true });
            await renewAdbKey(scratch);
          },
          ...{ coldReason, bootTimeoutMs, report, signal },
          onLaunch: (running) => launched.push(running),
        }).catch((error: unknown) => {
          throw (failure = error);
        });
        return `ready, ${started.start}`;
      });
      // The host's fault, such as a missing program, is no verdict on the image.
      if (launched.length === 0) throw failure;
      const results = await work(boot, started);
      if (allPassed(results)) return results;
      const full = signal.aborted ? (signal.reason as Error) : await fullDisk(home);
      if (full) throw full;
      await launched.at(-1)?.keepEvidence(evidenceFolder);
      return results;
    };
    try {
      return await whileRoomIn(home, check);
    } finally {
      await launched.at(-1)?.destroy();
    }
  });
}

const allPassed = (results: CheckResult[]): boolean =>
  results.every(({ status }) => status !== "failed");

function warmStart(started: Started | undefined): CheckResult {
  const name = "warm-start";
  if (!started) return skipped(name, "the device did not boot");
  const { coldReason, caveats, restoreFailed } = started;
  if (coldReason)
    return { ...skipped(name, coldReason), ...(restoreFailed && { status: "failed" }) };
  const detail =
    caveats.length > 0
      ? `restored, but ${caveats.join(", and ")}`
      : "restored, with the time and a new seed";
  return { name, status: "passed", detail, seconds: 0 };
}

/** Why a second, cold boot would prove nothing new. */
function coldBootIsKnown(manifest: Manifest, [boot, warm]: CheckResult[]): string | undefined {
  if (boot?.status === "failed") return "the device did not boot";
  if (warm?.status !== "passed") return "the other checks ran on a cold boot";
  // The emulator's warm state is inside its disks, so they have changed since they booted.
  if (!manifest.verification && manifest.machine.engine === "qemu")
    return "this build has just booted these disks cold, to make the warm state";
  return undefined;
}

/** Starts a fresh device from a bundle, checks it against its manifest, and discards it. */
export async function verifyBundle(folder: string, options: VerifyOptions): Promise<Verification> {
  const { screenshotFile, report } = options;
  const start = performance.now();
  const manifest = readManifest(folder);
  const results = await withDevice(folder, options, undefined, async (boot, started) => {
    const found = [boot, warmStart(started)];
    for (const [name, { skip, run }] of Object.entries(checks)) {
      const reason = skip?.(manifest);
      if (!started || reason) {
        found.push(skipped(name, (started && reason) || "the device did not boot"));
        continue;
      }
      report(`checking ${name}`);
      const { running } = started;
      const subject = { guest: running.guest, manifest, folder, screenshotFile };
      found.push(await attempt(name, () => running.whileAlive(run(subject))));
    }
    return found;
  });
  const known = coldBootIsKnown(manifest, results);
  const cold = known
    ? [skipped("cold-boot", known)]
    : await withDevice(folder, options, "that is checked too", (boot) =>
        Promise.resolve([{ ...boot, name: "cold-boot" }]),
      );
  const all = [...results, ...cold];
  return { image: manifest.id, passed: allPassed(all), seconds: secondsSince(start), checks: all };
}

export function requirePassed(
  { passed, checks: results }: Verification,
  evidenceFolder: string,
): void {
  if (passed) return;
  const failures = results
    .filter(({ status }) => status === "failed")
    .map(({ name, detail }) => `  ${name}: ${detail}`);
  const remedy = results.some(({ name, status }) => name === "warm-start" && status === "failed")
    ? "`warm: false` in the spec makes an image without warm state."
    : "Android resets some settings at boot; remove such a one from the spec.";
  throw new DroidkilnError(
    "VERIFICATION_FAILED",
    `A fresh device does not match the spec, so no image was made.\n${failures.join("\n")}`,
    `${remedy} The logs are in ${evidenceFolder}.`,
  );
}
