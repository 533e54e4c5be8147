import type { Arguments } from "../../../schemas/generated/actions.ts";
import { pointIn, type Bounds } from "../ui/bounds.ts";
import type { Stroke } from "./input.ts";

export type Direction = Arguments["scroll"]["direction"];

/** A stroke from the very edge would be one of the system's gestures. */
const LONGEST_SHARE = 0.8;

/** A line through the middle of `area`, towards `direction`, that spans a share of it. */
export function lineAcross(
  area: Bounds,
  direction: Direction,
  share: number,
): Pick<Stroke, "from" | "to"> {
  const half = Math.min(share, LONGEST_SHARE) / 2;
  const [across, down] = { up: [0, -half], down: [0, half], left: [-half, 0], right: [half, 0] }[
    direction
  ] as [number, number];
  return {
    from: pointIn(area, 0.5 - across, 0.5 - down),
    to: pointIn(area, 0.5 + across, 0.5 + down),
  };
}
