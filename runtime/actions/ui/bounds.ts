import type { Element, Point } from "../../../schemas/generated/actions.ts";

export type Bounds = Element["bounds"];

export function areaOf({ left, top, right, bottom }: Bounds): number {
  return Math.max(0, right - left) * Math.max(0, bottom - top);
}

export function overlap(a: Bounds, b: Bounds): Bounds {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

export function holds({ left, top, right, bottom }: Bounds, { x, y }: Point): boolean {
  return x >= left && x < right && y >= top && y < bottom;
}

/** The point that lies those shares of the way across and down. */
export function pointIn({ left, top, right, bottom }: Bounds, across = 0.5, down = 0.5): Point {
  return {
    x: Math.floor(left + (right - left) * across),
    y: Math.floor(top + (bottom - top) * down),
  };
}
