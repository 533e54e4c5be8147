import { DroidkilnError } from "../../schemas/errors.ts";

export function engineExited(engine: string, how: string, lastLines: string): DroidkilnError {
  return new DroidkilnError(
    "ENGINE_EXITED",
    `${engine} ${how}. Its last lines:\n${lastLines || "(none)"}`,
    "Those lines usually name the cause. Check the spec's raw flags, free memory and disk space.",
  );
}

export function engineStillRunning(detail: string): DroidkilnError {
  return new DroidkilnError(
    "ENGINE_RUNNING",
    `The device is still running, so it cannot be captured: ${detail}`,
    "Stop that process and build again.",
  );
}
