import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import type { CheckResult, Verification } from "../../schemas/generated/manifest.ts";
import { deriveMachine } from "../engines/machine-folder.ts";
import { RunningMachine } from "../engines/running-machine.ts";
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

/** Boots a fresh device from a bundle, checks it against its manifest, and discards it. */
export function verifyBundle(folder: string, options: VerifyOptions): Promise<Verification> {
  const { home, evidenceFolder, screenshotFile, bootTimeoutMs, report } = options;
  const start = performance.now();
  const manifest = readManifest(folder);
  return withScratch(home, async (scratch) => {
    await deriveMachine(folder, scratch, "refer");
    const running = await RunningMachine.launch(scratch, { report });
    try {
      const boot = await attempt("boot", () =>
        running.waitUntilReady(bootTimeoutMs).then(() => "ready"),
      );
      const results = [boot];
      for (const [name, { skip, run }] of Object.entries(checks)) {
        const reason = boot.status === "failed" ? "the device did not boot" : skip?.(manifest);
        if (!reason) report(`checking ${name}`);
        results.push(
          reason
            ? { name, status: "skipped", detail: reason, seconds: 0 }
            : await attempt(name, () =>
                running.whileAlive(run({ guest: running.guest, manifest, folder, screenshotFile })),
              ),
        );
      }
      const passed = results.every(({ status }) => status !== "failed");
      if (!passed) await running.keepEvidence(evidenceFolder);
      return { image: manifest.id, passed, seconds: secondsSince(start), checks: results };
    } finally {
      await running.kill();
    }
  });
}

export function requirePassed(
  { passed, checks: results }: Verification,
  evidenceFolder: string,
): void {
  if (passed) return;
  const failures = results
    .filter(({ status }) => status === "failed")
    .map(({ name, detail }) => `  ${name}: ${detail}`);
  throw new DroidkilnError(
    "VERIFICATION_FAILED",
    `A fresh device does not match the spec, so no image was made.\n${failures.join("\n")}`,
    `Android resets some settings at boot; remove such a one from the spec. The logs are in ${evidenceFolder}.`,
  );
}
