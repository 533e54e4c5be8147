import { setTimeout as sleep } from "node:timers/promises";
import { longPressMs } from "../system/gesture.ts";
import { INJECTED, type Point } from "../system/input.ts";
import { glide } from "../system/motion.ts";
import { Failure, lacking, required } from "./failure.ts";
import type { AppiumServer, Routes } from "./server.ts";

/** UiObject2's DEFAULT_DRAG_SPEED, in dp a second. */
const DRAG_SPEED = 2500;

interface Press {
  origin?: object;
  offset?: Point;
  duration?: number;
}

interface Chain {
  type: string;
  actions: (Partial<Point> & { type: string; duration?: number; origin?: unknown })[];
}

async function press({ origin, offset }: Press, server: AppiumServer, ms = 0): Promise<void> {
  if (origin) throw lacking("a gesture on an element");
  const point = required(offset, "offset");
  server.input.touch("DOWN", point, INJECTED);
  if (ms) await sleep(ms);
  server.input.touch("UP", point, INJECTED);
}

/** ActionsTokenizer, for one finger. */
async function perform({ actions: chains }: { actions?: Chain[] }, server: AppiumServer) {
  const [chain, second] = required(chains, "actions");
  if (second || chain?.type !== "pointer") throw lacking("any W3C action but one pointer's");
  const { input, system } = server;
  let point: Point | undefined;
  let down = false;
  for (const { type, duration = 0, x = 0, y = 0, origin = "viewport" } of chain.actions) {
    if (type === "pause") await sleep(duration);
    else if (type === "pointerMove") {
      if (typeof origin !== "string") throw lacking("a move from an element");
      const to = origin === "pointer" && point ? { x: point.x + x, y: point.y + y } : { x, y };
      if (down && point) await glide(system, point, to, duration);
      point = to;
    } else if (point && (type === "pointerDown" || type === "pointerUp")) {
      down = type === "pointerDown";
      input.touch(down ? "DOWN" : "UP", point, INJECTED);
    } else throw new Failure("invalid argument", `Unexpected action '${type}'`);
  }
}

export const gestureRoutes: Routes = {
  "POST ~/actions": perform,
  "POST ~/appium/gestures/click": (body: Press, server) => press(body, server),
  "POST ~/appium/gestures/long_click": (body: Press, server) =>
    press(body, server, body.duration ?? 1.5 * longPressMs(server.system)),
  async "POST ~/appium/gestures/double_click"(body: Press, server) {
    await press(body, server);
    await press(body, server);
  },
  async "POST ~/appium/gestures/drag"(
    body: { start?: Point; end?: Point; speed?: number },
    server,
  ) {
    const { input, system } = server;
    const [from, to] = [required(body.start, "start"), required(body.end, "end")];
    const speed = body.speed ?? (DRAG_SPEED * system.screens.density) / 160;
    input.touch("DOWN", from, INJECTED);
    await sleep(1.5 * longPressMs(system));
    await glide(system, from, to, (1000 * Math.hypot(to.x - from.x, to.y - from.y)) / speed);
    input.touch("UP", to, INJECTED);
  },
};
