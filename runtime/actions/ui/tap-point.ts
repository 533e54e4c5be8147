import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Point } from "../../../schemas/generated/actions.ts";
import { areaOf, holds, overlap, pointIn, type Bounds } from "./bounds.ts";
import { lineOf } from "./render.ts";
import type { Screen, ScreenElement } from "./screen.ts";

const SHARES = [0.5, 0.3, 0.7, 0.1, 0.9];

/** The middle of an element, or the nearest point at which no other control would take the touch. */
export function tapPoint({ elements, windows }: Screen, element: ScreenElement): Point {
  const { bounds } = element;
  // A tree does not say which window is on top. Keyboards, bars and dialogs are the smaller ones.
  const ownArea = areaOf(windows[element.window] ?? bounds);
  const above = windows.filter((window) => areaOf(window) < ownArea);
  const isFree = (covers: Bounds[]) => (point: Point) => !covers.some((it) => holds(it, point));
  const points = SHARES.flatMap((down) => SHARES.map((across) => pointIn(bounds, across, down)));
  const uncovered = points.filter(isFree(above));
  if (!uncovered[0]) {
    const message = `Another window covers ${lineOf(element)}.`;
    throw new DroidkilnError("TARGET_COVERED", message, "Close the keyboard or dialog first.");
  }
  // Later views are mostly drawn over earlier ones. That is not certain, so they only steer.
  const rivals = elements
    .slice(elements.indexOf(element) + 1)
    .filter((it) => it.control && !it.scrollable && !it.offScreen && it.window === element.window)
    .map((it) => overlap(it.bounds, bounds))
    .filter((shared) => areaOf(shared) > 0 && areaOf(shared) < areaOf(bounds));
  return uncovered.find(isFree(rivals)) ?? uncovered[0];
}
