import { join } from "node:path";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { machineFiles } from "../../engines/machine-files.ts";
import { RunningMachine } from "../../engines/running-machine.ts";
import { remove } from "../../host/files.ts";
import type { StageContext } from "./context.ts";

/** Boots the stage's machine cold, and leaves the state of that boot for clones to start from. */
export async function bootAndSave(context: StageContext): Promise<void> {
  const { folder, bootTimeoutMs, evidenceFolder, report } = context;
  const running = await RunningMachine.launch(folder, { report, savesFor: "clones" });
  try {
    await running.waitUntilReady(bootTimeoutMs);
    report("saving the warm state");
    await running.save();
    await running.destroy();
    await remove(join(folder, machineFiles.logs));
  } catch (error) {
    throw await running.abandon(error, evidenceFolder);
  }
}

/** Boots the stage's machine, does `work` on it, and stops it cleanly. Anything less fails the stage. */
export async function bootAndStop<T>(
  { folder, bootTimeoutMs, evidenceFolder, report }: StageContext,
  work: (running: RunningMachine) => Promise<T>,
): Promise<T> {
  const running = await RunningMachine.launch(folder, { report });
  try {
    await running.waitUntilReady(bootTimeoutMs);
    const result = await running.whileAlive(work(running));
    if (!(await running.stop(bootTimeoutMs))) {
      throw new DroidkilnError(
        "DIRTY_STOP",
        "Android did not power off in order, so its disk may lack the last changes.",
        "Build again; an overloaded host can cause this.",
      );
    }
    await remove(join(folder, machineFiles.logs));
    return result;
  } catch (error) {
    throw await running.abandon(error, evidenceFolder);
  }
}
