import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, parseReport } from "../../schemas/errors.ts";
import type { CheckResult } from "../../schemas/generated/manifest.ts";
import { lastLineOf } from "../../schemas/last-line.ts";
import { pollUntil } from "../host/deadline.ts";
import { withRuntime } from "./builder.ts";
import { DEFAULT_ARGUMENTS, ENTRY } from "./entry.ts";
import { kvmFlags } from "./kvm.ts";
import { paths } from "./layout.ts";
import { REPORTS, type Verified } from "./verify-inside.ts";
import type { Workbench } from "./workbench.ts";

const SERVICES_LOG = join(REPORTS, "container.log");
const SERVICES_TIMEOUT_MS = 10 * 60_000;

/** The other checks boot with no window and no server. This one starts as `docker run` does. */
async function checkServices(bench: Workbench, timeoutMs: number): Promise<CheckResult> {
  const start = performance.now();
  await bench.exec([
    "sh",
    "-c",
    `"$@" > "$0" 2>&1 &`,
    SERVICES_LOG,
    ...ENTRY,
    ...DEFAULT_ARGUMENTS,
  ]);
  let problem: string | undefined;
  await pollUntil(async () => {
    problem = await bench.exec(["node", paths.server, "health"]).then(() => undefined, messageOf);
    const log = await bench.exec(["cat", SERVICES_LOG]);
    const ending = parseReport(log)?.message ?? /exited: .*/.exec(log)?.[0];
    problem = ending ?? problem;
    return ending !== undefined || problem === undefined;
  }, timeoutMs);
  return {
    name: "services",
    status: problem === undefined ? "passed" : "failed",
    detail: problem ?? "the container's own start ends healthy",
    seconds: Math.round(performance.now() - start) / 1000,
  };
}

export interface VerifyImageOptions {
  runtimeFile: string;
  /** On this machine. It receives a screenshot, and logs. */
  reportFolder: string;
  withKvm: boolean;
  bootTimeoutMs?: number;
  report: (line: string) => void;
}

/** Boots a fresh container of an image, with no volume, and checks it against its manifest. */
export async function verifyImage(image: string, options: VerifyImageOptions): Promise<Verified> {
  const { runtimeFile, reportFolder, withKvm, bootTimeoutMs, report } = options;
  const flags = withKvm ? await kvmFlags(image) : [];
  return withRuntime(image, runtimeFile, flags, async (call, bench) => {
    await bench.exec(["mkdir", REPORTS]);
    const onLine = (line: string): void => {
      if (!line.startsWith("{")) report(line);
    };
    const output = await call("container-verify", { bootTimeoutMs }, { onLine });
    const { manifest, result } = JSON.parse(lastLineOf(output)) as Verified;
    if (result.passed) {
      report("checking services");
      const check = await checkServices(bench, bootTimeoutMs ?? SERVICES_TIMEOUT_MS);
      result.checks.push(check);
      result.passed = check.status === "passed";
      result.seconds = Math.round((result.seconds + check.seconds) * 1000) / 1000;
    }
    await mkdir(reportFolder, { recursive: true });
    await bench.fetch(REPORTS, reportFolder);
    return { manifest, result };
  });
}
