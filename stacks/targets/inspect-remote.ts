import { readFileSync } from "node:fs";
import { DroidkilnError } from "../../schemas/errors.ts";
import { lastLineOf } from "../../schemas/last-line.ts";
import type { Inspection, InspectionRequest } from "../../schemas/stages.ts";
import { isNodeTooOld, OLDEST_NODE } from "../../schemas/system-packages.ts";
import { INSPECT_BUNDLE } from "./bundles.ts";
import type { Exec } from "./exec.ts";

/** Runs a bundle on a host, and leaves nothing there. */
export function pipeToNode(exec: Exec, bundle: string, ...args: string[]): Promise<string> {
  const stdin = readFileSync(bundle, "utf8");
  return exec(["node", "--input-type=module", "-", ...args], { stdin });
}

export function requireNode(version: string, where = "there"): void {
  if (!isNodeTooOld(version)) return;
  const hint = `Install Node ${OLDEST_NODE} or newer ${where}.`;
  throw new DroidkilnError("NODE_TOO_OLD", `The build host has Node ${version}.`, hint);
}

export async function inspectRemote(exec: Exec, request: InspectionRequest): Promise<Inspection> {
  const output = await pipeToNode(exec, INSPECT_BUNDLE, JSON.stringify(request));
  const inspection = JSON.parse(lastLineOf(output)) as Inspection;
  requireNode(inspection.nodeVersion);
  return inspection;
}
