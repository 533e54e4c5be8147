import type { Fields } from "../../schemas/actions/definition.ts";
import type { Download } from "../../schemas/actions/files.ts";
import type { Caller } from "./caller.ts";

/** Enough to finish the longest recording. */
const FINISH_MS = 300_000;
/** Both calls are answered at the same moment, unless the recording had not begun. */
const ANSWER_MS = 5000;

/** A server keeps a file until its download has begun. */
async function decline({ file }: Fields): Promise<void> {
  const reader = (await (file as Download).stream()).getReader();
  await reader.read();
  await reader.cancel();
}

/** Hanging up would leave the recording behind, so `stop` asks the device to end it, and waits. */
export function recordUntil(caller: Caller, args: Fields, stop: AbortSignal): Promise<Fields> {
  const over = new AbortController();
  const giveUpAfter = (ms: number): void => {
    if (over.signal.aborted) return;
    const timer = setTimeout(() => over.abort(stop.reason), ms);
    over.signal.addEventListener("abort", () => clearTimeout(timer));
  };
  let declined: Promise<void> | undefined;
  const finish = (): void => {
    giveUpAfter(FINISH_MS);
    declined = caller
      .call("stopRecording", {}, over.signal)
      .then(decline)
      .catch(() => undefined)
      .finally(() => giveUpAfter(ANSWER_MS));
  };
  stop.addEventListener("abort", finish);
  return new Promise<Fields>((resolve, reject) => {
    over.signal.addEventListener("abort", () => reject(stop.reason as Error));
    caller.call("record", args, over.signal).then(resolve, reject);
  }).finally(async () => {
    stop.removeEventListener("abort", finish);
    if (!over.signal.aborted) await declined;
    over.abort();
  });
}
