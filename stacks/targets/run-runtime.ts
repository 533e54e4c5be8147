import { spawnSync } from "node:child_process";
import { parseReport } from "../../schemas/errors.ts";
import { RUNTIME_BUNDLE } from "./bundles.ts";

const TIMEOUT_MS = 12 * 3600_000;

/** Runs one of the runtime's commands on this machine, and returns its output. */
export function runRuntime(command: string, home: string, request: unknown = {}): string {
  const { status, stdout, stderr } = spawnSync(process.execPath, [RUNTIME_BUNDLE, command, home], {
    input: JSON.stringify(request),
    encoding: "utf8",
    timeout: TIMEOUT_MS,
    maxBuffer: 2 ** 28,
  });
  if (status === 0) return stdout;
  throw parseReport(stdout) ?? new Error(`The runtime's ${command} failed: ${stderr}`);
}
