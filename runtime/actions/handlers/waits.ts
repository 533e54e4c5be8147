import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import type { Acted } from "../../../schemas/generated/actions.ts";
import { formatDuration } from "../../../schemas/sizes.ts";
import { tell, type Report } from "../act.ts";
import type { Context, Handler } from "../context.ts";
import type { Screen } from "../ui/screen.ts";
import { hasText } from "../ui/targets.ts";

interface Wait {
  isOver: (screen: Screen, first: Screen) => boolean;
  success: string;
  failure: string;
  /** What to compare with. Default: the first screen seen. */
  since?: Screen;
}

const PAUSE_MS = { least: 20, most: 250 };

/** Each look is a turn of its own, so other actions go on meanwhile. */
async function wait(
  context: Context,
  { timeoutMs, report }: { timeoutMs: number; report: Report },
  { isOver, success, failure, since }: Wait,
): Promise<Acted> {
  const start = performance.now();
  let first: Screen | undefined;
  let trouble: string;
  const attempt = async (): Promise<Acted | undefined> => {
    const screen = await context.session().look();
    first ??= screen;
    return isOver(screen, first)
      ? tell(context, report, success, since ?? first, screen)
      : undefined;
  };
  for (;;) {
    try {
      const result = await context.inTurn(attempt);
      if (result) return result;
      trouble = "";
    } catch (error) {
      // A screen in motion or a lost connection may pass before the time is up.
      if (!/^(TREE_UNAVAILABLE|ADB_(FAILED|OFFLINE|ABSENT))$/.test(codeOf(error) ?? ""))
        throw error;
      if (!first && performance.now() - start >= timeoutMs) throw error;
      trouble = ` ${messageOf(error)}`;
    }
    const elapsed = performance.now() - start;
    if (elapsed >= timeoutMs) break;
    const pause = Math.min(PAUSE_MS.least + elapsed / 20, PAUSE_MS.most, timeoutMs - elapsed);
    await sleep(pause, undefined, { signal: context.signal });
  }
  throw new DroidkilnError(
    "WAIT_TIMEOUT",
    `${failure} in ${formatDuration(timeoutMs)}.${trouble}`,
    "Observe the screen, or raise `timeoutMs`.",
  );
}

export const waitFor: Handler<"waitFor"> = ({ text, gone, ...args }, context) =>
  wait(context, args, {
    isOver: (screen) => hasText(screen, text) !== gone,
    success: `${JSON.stringify(text)} is ${gone ? "gone" : "on the screen"}.`,
    failure: `${JSON.stringify(text)} did not ${gone ? "go away" : "appear"}`,
  });

export const waitForIdle: Handler<"waitForIdle"> = ({ quietMs, ...args }, context) => {
  let last = { hash: "", since: 0 };
  return wait(context, args, {
    isOver({ hash }) {
      if (hash !== last.hash) last = { hash, since: performance.now() };
      return performance.now() - last.since >= quietMs;
    },
    success: "The screen is still.",
    failure: "The screen did not come to rest",
  });
};

export const waitForChange: Handler<"waitForChange"> = async (
  { hash, report, timeoutMs },
  context,
) => {
  const isTold = report === "diff" || report === "screen";
  const { shown } = context.memory;
  const since = shown?.hash === hash ? shown : undefined;
  // Without the earlier screen, only the whole of the new one tells what changed.
  const told = report === "diff" && hash !== undefined && !since ? "screen" : report;
  const result = await wait(
    context,
    { timeoutMs, report: told },
    {
      since,
      isOver: (screen, first) => screen.hash !== (hash ?? first.hash),
      success: "The screen changed.",
      failure: "The screen did not change",
    },
  );
  // It may have changed before the first look.
  return { ...result, text: isTold ? result.text : "The screen changed.", changed: true };
};
