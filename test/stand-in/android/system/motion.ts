import { setTimeout as sleep } from "node:timers/promises";
import { INJECTED, type Point } from "./input.ts";
import type { System } from "./system.ts";

const STEP_MS = 16;

/** Moves a finger that is down along a line, at an even speed. */
export async function glide({ input }: System, from: Point, to: Point, ms: number): Promise<void> {
  const start = Date.now();
  for (let part = 0; part < 1;) {
    if (ms > 0) await sleep(Math.min(STEP_MS, ms));
    part = ms > 0 ? Math.min(1, (Date.now() - start) / ms) : 1;
    const point = { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
    input.touch("MOVE", point, INJECTED);
  }
}
