import { dirname, join } from "node:path";
import { codeOf, DroidkilnError } from "../../../schemas/errors.ts";
import { machineFiles } from "../../engines/machine-files.ts";
import type { RunningMachine } from "../../engines/running-machine.ts";
import { startMachine, type StartOptions } from "../../engines/start.ts";
import { remove } from "../../host/files.ts";
import { whileRoomIn } from "../../host/free-space.ts";
import type { StageContext } from "./context.ts";

type Boot = Pick<StageContext, "folder" | "bootTimeoutMs" | "evidenceFolder" | "report">;
type Work<T> = (running: RunningMachine) => Promise<T>;

/** `work` must end the engine. Any failure ends it too, and keeps the evidence. */
async function withMachine<T>(
  { folder, bootTimeoutMs, evidenceFolder, report }: Boot,
  options: Pick<StartOptions, "prepare" | "savesFor">,
  work: Work<T>,
): Promise<T> {
  const launched: RunningMachine[] = [];
  try {
    const result = await whileRoomIn(dirname(folder), async (signal) => {
      const { running } = await startMachine(folder, {
        ...{ ...options, bootTimeoutMs, report, signal },
        onLaunch: (one) => launched.push(one),
      });
      return work(running);
    });
    await remove(join(folder, machineFiles.logs));
    return result;
  } catch (error) {
    if (codeOf(error) !== "DISK_FULL")
      throw (await launched.at(-1)?.abandon(error, evidenceFolder)) ?? error;
    // There is no room for evidence, and a paused guest has none to give.
    await launched.at(-1)?.destroy();
    throw error;
  }
}

async function stopCleanly(running: RunningMachine, { bootTimeoutMs }: Boot): Promise<void> {
  if (await running.stop(bootTimeoutMs)) return;
  throw new DroidkilnError(
    "DIRTY_STOP",
    "Android did not power off in order, so its disk may lack the last changes.",
    "Build again; an overloaded host can cause this.",
  );
}

/** Spares the next stage a boot, where the engine can save and go on. */
async function saveForNextStage(running: RunningMachine, { report }: Boot): Promise<void> {
  if (!running.engine.proceed || running.machine.warm === false) return;
  report("saving the memory, for the next stage");
  await running.save().catch((error: unknown) => {
    if (codeOf(error) !== "SAVE_UNSUPPORTED") throw error;
  });
  await running.engine.proceed();
}

/** Boots the stage's machine, does `work` on it, and stops it cleanly. Anything less fails the stage. */
export function bootAndStop<T>(context: Boot, work: Work<T>): Promise<T> {
  return withMachine(context, { savesFor: "the next stage" }, async (running) => {
    const result = await running.whileAlive(work(running));
    await saveForNextStage(running, context);
    await stopCleanly(running, context);
    return result;
  });
}

/** The same for a machine that `prepare` derives, which goes on from the earlier stage's memory if it can. */
export function continueAndStop(
  context: Boot,
  prepare: StartOptions["prepare"],
  work: Work<void>,
): Promise<void> {
  return withMachine(context, { prepare }, async (running) => {
    await running.whileAlive(work(running));
    await stopCleanly(running, context);
  });
}

/** Boots the stage's machine cold, and leaves the state of that boot for clones to start from. */
export function bootAndSave(context: Boot): Promise<void> {
  return withMachine(context, { savesFor: "clones" }, async (running) => {
    context.report("saving the warm state");
    await running.save();
    await running.destroy();
  });
}
