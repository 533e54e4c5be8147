import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, DroidkilnError } from "../../schemas/errors.ts";
import { remove, writeJson } from "../host/files.ts";
import { machineFiles } from "./machine-files.ts";

/** What must be the same for saved memory to be loaded. The names are shown to the user. */
export type Fit = Record<"engine build" | "machine type" | "CPU" | "configuration", string>;

/** Written after all else, and removed before the disks change, so it never describes half a state. */
export type WarmRecord = { version: 1 } & (
  | { fit: Fit; absent?: never }
  /** Why nothing could be saved. */
  | { absent: string; fit?: never }
);

export const WARM_RECORD = `${machineFiles.warm}/state.json`;

export async function readWarmRecord(folder: string): Promise<WarmRecord | undefined> {
  try {
    const record = JSON.parse(await readFile(join(folder, WARM_RECORD), "utf8")) as WarmRecord;
    if ((record.version as number) === 1) return record;
    return { version: 1, absent: "a newer droidkiln saved its warm state" };
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    return { version: 1, absent: "the record of its warm state is damaged" };
  }
}

export function writeWarmRecord(folder: string, record: WarmRecord): Promise<void> {
  return writeJson(join(folder, WARM_RECORD), record);
}

export async function dropWarmState(folder: string): Promise<void> {
  await remove(join(folder, WARM_RECORD));
  await remove(join(folder, machineFiles.warm));
}

export function requireFit(saved: Fit, here: Fit): void {
  const aspect = (Object.keys(here) as (keyof Fit)[]).find((name) => saved[name] !== here[name]);
  if (!aspect) return;
  throw new DroidkilnError(
    "WARM_MISFIT",
    `its warm state was saved with another ${aspect} (${saved[aspect]}, and here it is ${here[aspect]})`,
    "Build the image again on this host.",
  );
}

/** The engine cannot save this machine at all, as opposed to a save that went wrong. */
export function saveUnsupported(cause: string, hint: string): DroidkilnError {
  return new DroidkilnError("SAVE_UNSUPPORTED", cause, hint);
}

export function saveFailed(cause: string): DroidkilnError {
  return new DroidkilnError(
    "SAVE_FAILED",
    `The device's memory could not be saved: ${cause}`,
    "Check the free disk space. Earlier checkpoints are unharmed.",
  );
}
