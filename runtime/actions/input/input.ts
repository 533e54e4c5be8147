import type { Point } from "../../../schemas/generated/actions.ts";

/** One finger goes down, moves in a straight line, and lifts. */
export interface Stroke {
  from: Point;
  to: Point;
  durationMs: number;
  /** `drag` first holds until the thing is picked up. `scroll` leaves no momentum. */
  kind: "swipe" | "drag" | "scroll";
}

export interface Press {
  code: number;
  repeat: number;
  holdMs?: number;
}

/** A way to send input. However a call ends, no finger and no key stays down. */
export interface Input {
  tap(point: Point): Promise<void>;
  stroke(stroke: Stroke, signal: AbortSignal): Promise<void>;
  /** Returns a remark if the press could not be quite as asked. */
  press(press: Press, signal: AbortSignal): Promise<string | undefined>;
}

/** Above Android's longest default for a long press. */
export const PICK_UP_MS = 700;
/** Android takes a finger that has rested for 40 ms to have stopped. */
export const REST_MS = 100;
