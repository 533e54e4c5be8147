import { canonicalJson } from "../../schemas/hash.ts";
import type { StageDefinition } from "../../schemas/stages.ts";

const MOST_NAMED = 4;

/** Names of the machine definition, as the spec has them. */
const specNames: Record<string, string> = {
  memoryMib: "memory",
  diskMib: "disk",
  screen: "device",
  offline: "network",
  kernelArguments: "qemu.kernel",
  iso: "system",
  sdk: "the lock",
  software: "droidkiln",
};

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function changedPaths(before: unknown, after: unknown, path: string[]): string[] {
  if (canonicalJson(before) === canonicalJson(after)) return [];
  const renamed = path.length === 1 ? specNames[path.join()] : undefined;
  if (renamed || !isMap(before) || !isMap(after)) return [renamed ?? path.join(".")];
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return keys.flatMap((key) =>
    changedPaths(
      before[key],
      after[key],
      path.length === 0 && key === "machine" ? [] : [...path, key],
    ),
  );
}

/** Why a stage whose output does not exist must run, given what the same stack built last. */
export function rerunReason(
  stage: StageDefinition,
  previous: StageDefinition | undefined,
  sameOutput: boolean,
): string {
  if (!previous) return "it has not been built yet";
  if (sameOutput) return "its output is missing";
  const changed = [
    ...changedPaths(previous.inputs, stage.inputs, []),
    ...changedPaths(previous.needs, stage.needs, []),
  ];
  if (changed.length === 0) return "this droidkiln builds it differently";
  const more = changed.length > MOST_NAMED ? ` and ${changed.length - MOST_NAMED} more` : "";
  return `${changed.slice(0, MOST_NAMED).join(", ")}${more} changed`;
}
