// What every action on the screen does around its own work: look, act, and tell what changed.
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../../schemas/errors.ts";
import type { Acted, Arguments } from "../../schemas/generated/actions.ts";
import type { Context } from "./context.ts";
import { renderChanges, renderScreen } from "./ui/render.ts";
import type { Screen } from "./ui/screen.ts";

export type Report = Arguments["tap"]["report"];

/** How long an app gets to react before the screen counts as unchanged. */
const REACTION_MS = 400;
const SETTLE_MS = 1500;
const SETTLE_PAUSE_MS = 50;
const MOST_PATIENCE = 4;

/** Looks until `isDone`, or for `limitMs`. The first look comes at once, and the pauses grow. */
export async function lookUntil(
  { session, signal }: Context,
  limitMs: number,
  isDone: (screen: Screen) => boolean,
  firstPauseMs = 4,
): Promise<Screen> {
  const end = performance.now() + limitMs * Math.min(session().guest.patience, MOST_PATIENCE);
  for (let pause = firstPauseMs; ; pause = Math.min(pause * 2, 100)) {
    const screen = await session().look();
    if (isDone(screen) || performance.now() >= end) return screen;
    await sleep(pause, undefined, { signal });
  }
}

/** The first screen that differs from `before`, or the last one seen. */
function reaction(context: Context, before: Screen): Promise<Screen> {
  return lookUntil(context, REACTION_MS, ({ hash }) => hash !== before.hash);
}

/** As `reaction`, and then waits for two equal looks, so that what is told is not half drawn. */
export async function settled(context: Context, before?: Screen): Promise<Screen> {
  let last = await (before ? reaction(context, before) : context.session().look());
  if (last.hash === before?.hash) return last;
  await sleep(SETTLE_PAUSE_MS, undefined, { signal: context.signal });
  const isStill = (screen: Screen): boolean => last.hash === (last = screen).hash;
  return lookUntil(context, SETTLE_MS, isStill, SETTLE_PAUSE_MS);
}

/** For actions that work without a tree. */
export function lookIfPossible(context: Context): Promise<Screen | undefined> {
  return context
    .session()
    .look()
    .catch((error: unknown) => {
      if (codeOf(error)?.startsWith("TREE_")) return undefined;
      throw error;
    });
}

export function tell(
  { memory }: Context,
  report: Report,
  done: string,
  before: Screen | undefined,
  after: Screen,
): Acted {
  if (report === "nothing") return { text: done };
  const { hash } = after;
  const changed = before && before.hash !== hash;
  const verdict =
    changed === undefined ? "" : changed ? " The screen changed." : " The screen did not change.";
  if (report === "changed") return { text: done + verdict, changed, hash };
  const since = report === "diff" && before && memory.refs.assign(before);
  memory.show(after);
  const { text } = since ? renderChanges(since, after) : renderScreen(after);
  return { text: `${done}\n${text}`, changed, hash };
}

/**
 * `perform` says what it did. It is given the screen if that has been read anyway, which it always
 * has when `isAimed`.
 */
export async function act(
  context: Context,
  { report, isAimed = false }: { report: Report; isAimed?: boolean },
  perform: (before: Screen | undefined) => Promise<string>,
): Promise<Acted> {
  const before = isAimed
    ? await context.session().look()
    : report === "nothing"
      ? undefined
      : await lookIfPossible(context);
  context.signal.throwIfAborted();
  const done = await perform(before);
  if (report === "nothing" || (report === "changed" && !before)) return { text: done };
  try {
    const after = await (before && report === "changed"
      ? reaction(context, before)
      : settled(context, before));
    return tell(context, report, done, before, after);
  } catch {
    // The input has arrived. An error would invite the caller to send it again.
    return { text: `${done} The screen could not be read afterwards.` };
  }
}
