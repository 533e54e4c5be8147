// The runtime's entry. It is bundled into one file, which needs only Node on the host that runs it.
// Usage: node runtime.mjs COMMAND [HOME], with a JSON request on stdin.
import { json } from "node:stream/consumers";
import { formatReport, reportOf } from "../schemas/errors.ts";
import { homeFolder } from "../schemas/home.ts";
import { formatLock, type LockRequest } from "../schemas/lock.ts";
import { isRunningPulumi, pulumiAbove } from "../schemas/processes.ts";
import type { StageRequest } from "../schemas/stages.ts";
import { containerCommands } from "./container/commands.ts";
import { adoptNetwork } from "./provision/downloads/spec-network.ts";

const [command = "", home = homeFolder()] = process.argv.slice(2);
// A VM's home is fixed, and its commands take other arguments.
if (command !== "vm") process.env.DROIDKILN_HOME = home;
// The APK reader calls `new Buffer()`, and the warning would land among a stage's progress lines.
process.noDeprecation = true;

// Pulumi's provider hangs on a very long line, and can garble two streams. So: short lines, one stream.
function report(line: string): void {
  console.log(line.slice(0, 500));
}

/** Pulumi's plugin outlives a killed Pulumi by minutes, and a stage would keep its guest to its end. */
function endWithPulumi(): void {
  const pid = pulumiAbove();
  if (pid) setInterval(() => isRunningPulumi(pid) || process.exit(2), 250).unref();
}

async function downloadingRequest<T>(): Promise<T> {
  const request = (await json(process.stdin)) as T & Pick<StageRequest, "network">;
  adoptNetwork(request.network);
  return request;
}

const commands: Record<string, () => Promise<void>> = {
  ...containerCommands(home, report),
  async vm() {
    await (await import("./vm/commands.ts")).runVmCommand(process.argv.slice(3), report);
  },
  async stage() {
    const { runStage } = await import("./provision/stages/run-stage.ts");
    const { withSharedCache } = await import("./provision/cache/share.ts");
    const request = await downloadingRequest<StageRequest>();
    await withSharedCache({ home, request, report }, () => runStage(home, request, report));
  },
  async release() {
    const { releaseOutput } = await import("./provision/store/outputs.ts");
    const { claim } = (await json(process.stdin)) as StageRequest;
    report((await releaseOutput(home, claim)) ? "removed" : "kept, because something else uses it");
  },
  async download() {
    const { gatherSources } = await import("./provision/stages/sources.ts");
    const { openDownloadStore } = await import("./provision/download-store.ts");
    const { sources, mirrors } = await downloadingRequest<StageRequest>();
    await gatherSources(sources, openDownloadStore(home, mirrors, report));
  },
  async restore() {
    const { restoreStage } = await import("./provision/cache/entry.ts");
    const { claim, file } = (await json(process.stdin)) as StageRequest & { file: string };
    await restoreStage(home, claim, file);
  },
  async pack() {
    const { packStage } = await import("./provision/cache/entry.ts");
    const { claim, file } = (await json(process.stdin)) as StageRequest & { file: string };
    await packStage(home, claim.output, file);
  },
  async lock() {
    const { makeLock } = await import("./provision/make-lock.ts");
    const { openDownloadStore } = await import("./provision/download-store.ts");
    const request = await downloadingRequest<LockRequest>();
    process.stdout.write(
      formatLock(await makeLock(request, openDownloadStore(home, request.mirrors))),
    );
  },
};

try {
  const run = commands[command];
  if (!run)
    throw new Error(
      `The runtime has no command "${command}". It has: ${Object.keys(commands).join(", ")}.`,
    );
  if (command.endsWith("stage")) endWithPulumi();
  await run();
} catch (error) {
  console.log(formatReport(reportOf(error)));
  if (process.env.DROIDKILN_DEBUG) console.log(error);
  process.exit(2);
}
