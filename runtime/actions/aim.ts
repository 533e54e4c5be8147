import { DroidkilnError } from "../../schemas/errors.ts";
import type { Point } from "../../schemas/generated/actions.ts";
import type { Context } from "./context.ts";
import { lineOf } from "./ui/render.ts";
import type { Screen, ScreenElement } from "./ui/screen.ts";
import { tapPoint } from "./ui/tap-point.ts";
import { findTarget } from "./ui/targets.ts";

/** Without its ref, which the caller either gave or has not been shown. */
export function nameOf(element: ScreenElement): string {
  return lineOf({ ...element, ref: undefined, states: [] }).slice(0, 100);
}

/** Where a ref, a text or a point is on the screen that was just seen. */
export async function aim(
  { session, memory }: Context,
  place: string | Point,
  seen: Screen | undefined,
): Promise<{ point: Point; name: string }> {
  if (typeof place === "string") {
    const screen = seen ?? (await session().look());
    const element = findTarget(screen, memory.refs, place);
    return { point: tapPoint(screen, element), name: nameOf(element) };
  }
  const { width, height } = await session().geometry(seen);
  const name = `${place.x},${place.y}`;
  if (place.x < width && place.y < height) return { point: place, name };
  throw new DroidkilnError(
    "POINT_OFF_SCREEN",
    `The point ${name} is off the screen, which is ${width}x${height}.`,
    "Points are screen pixels. Divide a screenshot's by its `scale`.",
  );
}
