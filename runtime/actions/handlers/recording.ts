import { DroidkilnError } from "../../../schemas/errors.ts";
import { formatDuration } from "../../../schemas/sizes.ts";
import type { Handler } from "../context.ts";

export const record: Handler<"record"> = async (args, context) => {
  const { recorder, signal, inTurn } = context;
  const recording = await inTurn(() => recorder.start(args, context));
  if (signal.aborted) recording.stop();
  signal.addEventListener("abort", () => recording.stop());
  return recording.deliver(context);
};

export const startRecording: Handler<"startRecording"> = async (args, context) => {
  await context.recorder.start(args, context);
  return { text: `Recording until \`stopRecording\`, or for ${formatDuration(args.durationMs)}.` };
};

export const stopRecording: Handler<"stopRecording"> = async (_args, context) => {
  const { latest } = context.recorder;
  if (!latest) {
    const hint = "`startRecording` begins one, on the same device and connection.";
    throw new DroidkilnError("RECORDING_NOT_FOUND", "Nothing has been recorded.", hint);
  }
  latest.stop();
  return latest.deliver(context);
};
