import { isFields, type ActionDefinition } from "../../schemas/actions/definition.ts";
import { actionLimits } from "../../schemas/actions/protocol.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { formatDuration } from "../../schemas/sizes.ts";

/** As long as the server waits for a guest without KVM. */
const ANSWER_MS = 300_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** The arguments of a batch's steps lie this deep. */
const DEEPEST = 3;

/** The time that the arguments themselves ask for: `timeoutMs`, `durationMs` and the like. */
function askedMs(value: unknown, depth = 0): number {
  if (depth > DEEPEST || !(isFields(value) || Array.isArray(value))) return 0;
  return Object.entries(value).reduce<number>(
    (sum, [key, part]) =>
      sum +
      (key.endsWith("Ms") && typeof part === "number" && part > 0
        ? part
        : askedMs(part, depth + 1)),
    0,
  );
}

export function defaultDeadlineMs(action: ActionDefinition, args: unknown): number {
  if (action.stream) return Infinity;
  const movesMuch = action.uploads || action.downloads || action.needs === "server";
  return (movesMuch ? actionLimits.transferMs : ANSWER_MS) + askedMs(args);
}

export function uncertainty({ effect }: ActionDefinition): string {
  return effect === "read"
    ? "It changes nothing, so it may be sent again."
    : "It may or may not have been carried out: look at the device before you repeat it.";
}

export interface Deadline {
  signal: AbortSignal;
  clear(): void;
}

/** Not `AbortSignal.any`, with which a long-lived signal keeps something of every call in Node 20. */
export function startDeadline(
  name: string,
  action: ActionDefinition,
  ms: number,
  outer?: AbortSignal,
): Deadline {
  outer?.throwIfAborted();
  if (!(ms > 0))
    throw new DroidkilnError("USAGE", `${ms} is not a deadline.`, "Give milliseconds.");
  const controller = new AbortController();
  const follow = (): void => controller.abort(outer?.reason);
  const expire = (): void => {
    const message = `${name} did not finish within ${formatDuration(ms)}.`;
    controller.abort(new DroidkilnError("ACTION_TIMEOUT", message, uncertainty(action)));
  };
  const timer = ms > LONGEST_TIMER_MS ? undefined : setTimeout(expire, ms);
  outer?.addEventListener("abort", follow);
  return {
    signal: controller.signal,
    clear() {
      clearTimeout(timer);
      outer?.removeEventListener("abort", follow);
    },
  };
}
