import { join } from "node:path";
import { messageOf } from "../../schemas/errors.ts";
import type { RunningMachine } from "../engines/running-machine.ts";
import { linkTree, namesIn, remove } from "../host/files.ts";
import { stateFiles } from "./state-files.ts";

const FAILURES_KEPT = 10;

/** Saves what tells of a failure, beside that of the last few. Returns its folder, and never throws. */
export async function keepEvidence(
  state: string,
  running: RunningMachine | undefined,
  log: (line: string) => void,
): Promise<string> {
  const [latest, all] = [join(state, stateFiles.evidence), join(state, "failures")];
  if (!running) return state;
  const folder = join(all, new Date().toISOString().replaceAll(":", "-"));
  try {
    await remove(latest);
    await running.keepEvidence(latest);
    await linkTree(latest, folder);
    for (const old of (await namesIn(all)).sort().slice(0, -FAILURES_KEPT))
      await remove(join(all, old));
    log(`the evidence is in ${folder}`);
  } catch (error) {
    log(`the evidence could not be kept: ${messageOf(error)}`);
  }
  return folder;
}
