import type { Acted, Arguments, Point } from "../../../schemas/generated/actions.ts";
import { act } from "../act.ts";
import { aim } from "../aim.ts";
import { badArguments, type Context, type Handler } from "../context.ts";
import { lineAcross } from "../input/direction.ts";
import type { Input } from "../input/input.ts";

const SWIPE_SHARE = 0.6;

function touchAt(
  { target, x, y, report }: Arguments["tap"],
  context: Context,
  verb: string,
  touch: (input: Input, point: Point) => Promise<void>,
): Promise<Acted> {
  const place = target ?? (x === undefined || y === undefined ? undefined : { x, y });
  if (place === undefined || (target !== undefined && (x ?? y) !== undefined))
    throw badArguments(
      "Give either `target`, or both `x` and `y`.",
      "A target is a ref such as @e3, or a text.",
    );
  return act(context, { report, isAimed: target !== undefined }, async (seen) => {
    const { point, name } = await aim(context, place, seen);
    const input = await context.session().touchInput(seen);
    context.signal.throwIfAborted();
    await touch(input, point);
    return `${verb} ${name}.`;
  });
}

export const tap: Handler<"tap"> = (args, context) =>
  touchAt(args, context, "Tapped", (input, point) => input.tap(point));

export const longPress: Handler<"longPress"> = ({ durationMs, ...args }, context) =>
  touchAt(args, context, "Held", (input, point) =>
    input.stroke({ from: point, to: point, durationMs, kind: "swipe" }, context.signal),
  );

function moveBetween(
  kind: "swipe" | "drag",
  { from, to, durationMs, report }: Arguments["drag"],
  context: Context,
): Promise<Acted> {
  const isAimed = typeof from === "string" || typeof to === "string";
  return act(context, { report, isAimed }, async (seen) => {
    const [start, end] = [await aim(context, from, seen), await aim(context, to, seen)];
    const input = await context.session().touchInput(seen);
    await input.stroke({ from: start.point, to: end.point, durationMs, kind }, context.signal);
    return `${kind === "drag" ? "Dragged" : "Swiped"} from ${start.name} to ${end.name}.`;
  });
}

export const drag: Handler<"drag"> = (args, context) => moveBetween("drag", args, context);

export const swipe: Handler<"swipe"> = ({ direction, from, to, durationMs, report }, context) => {
  if (from && to && !direction)
    return moveBetween("swipe", { from, to, durationMs, report }, context);
  if (!direction || from || to)
    throw badArguments(
      "Give either `direction`, or both `from` and `to`.",
      "To move through a list, `scroll` is simpler.",
    );
  return act(context, { report }, async (seen) => {
    const { width, height } = await context.session().geometry(seen);
    const line = lineAcross(
      { left: 0, top: 0, right: width, bottom: height },
      direction,
      SWIPE_SHARE,
    );
    const input = await context.session().touchInput(seen);
    await input.stroke({ ...line, durationMs, kind: "swipe" }, context.signal);
    return `Swiped ${direction}.`;
  });
};
