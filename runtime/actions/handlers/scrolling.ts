import { DroidkilnError } from "../../../schemas/errors.ts";
import { act, lookIfPossible, settled, tell } from "../act.ts";
import type { Context, Handler } from "../context.ts";
import { lineAcross, type Direction } from "../input/direction.ts";
import { areaOf, holds, pointIn, type Bounds } from "../ui/bounds.ts";
import type { Screen } from "../ui/screen.ts";
import { findTarget, hasText } from "../ui/targets.ts";

const SCROLL_MS = 200;
/** With some momentum added, nothing is passed over unseen. */
const SEARCH_SHARE = 0.6;
/** Android takes a shorter stroke for a tap. */
const SHORTEST_PIXELS = 48;

const against = { up: "down", down: "up", left: "right", right: "left" } as const;

/** The target, or the list that it is in. With no target, the largest list, or else the screen. */
async function areaToScroll(
  { memory, session }: Context,
  screen: Screen | undefined,
  target: string | undefined,
): Promise<Bounds> {
  const lists = (screen?.elements ?? [])
    .filter(({ scrollable, offScreen }) => scrollable && !offScreen)
    .map(({ bounds }) => bounds)
    .sort((a, b) => areaOf(b) - areaOf(a));
  if (screen && target !== undefined) {
    const { bounds, scrollable } = findTarget(screen, memory.refs, target);
    return scrollable ? bounds : (lists.findLast((list) => holds(list, pointIn(bounds))) ?? bounds);
  }
  if (lists[0]) return lists[0];
  const { width, height } = await session().geometry(screen);
  return { left: 0, top: 0, right: width, bottom: height };
}

async function scrollOnce(
  context: Context,
  seen: Screen | undefined,
  area: Bounds,
  direction: Direction,
  share: number,
): Promise<void> {
  const length =
    direction === "up" || direction === "down" ? area.bottom - area.top : area.right - area.left;
  const line = lineAcross(area, against[direction], Math.max(share, SHORTEST_PIXELS / length));
  const input = await context.session().touchInput(seen);
  await input.stroke({ ...line, durationMs: SCROLL_MS, kind: "scroll" }, context.signal);
}

export const scroll: Handler<"scroll"> = ({ direction, target, amount, report }, context) =>
  act(context, { report, isAimed: target !== undefined }, async (before) => {
    const seen = report === "nothing" ? (before ?? (await lookIfPossible(context))) : before;
    await scrollOnce(context, seen, await areaToScroll(context, seen, target), direction, amount);
    return `Scrolled ${direction}.`;
  });

export const scrollTo: Handler<"scrollTo"> = async (
  { text, direction, target, maxScrolls, report },
  context,
) => {
  const first = await context.session().look();
  // Found once, because a target inside the list scrolls away.
  const area = await areaToScroll(context, first, target);
  const quoted = JSON.stringify(text);
  const notFound = (where: string, hint: string): Error =>
    new DroidkilnError("TARGET_NOT_FOUND", `Nothing said ${quoted} ${where}.`, hint);
  let screen = first;
  for (let count = 0; !hasText(screen, text); count++) {
    if (count === maxScrolls)
      throw notFound(`in ${count} scrolls ${direction}`, "Raise `maxScrolls`.");
    context.signal.throwIfAborted();
    const { hash } = screen;
    await scrollOnce(context, screen, area, direction, SEARCH_SHARE);
    screen = await settled(context, screen);
    if (screen.hash === hash)
      throw notFound(
        "up to the end",
        `Try the direction ${against[direction]}, or name another list as \`target\`.`,
      );
  }
  return tell(context, report, `${quoted} is on the screen.`, first, screen);
};
