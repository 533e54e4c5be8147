import type { Point } from "../../../schemas/generated/actions.ts";
import type { TreeServer } from "../tree/server.ts";
import { PICK_UP_MS, REST_MS, type Input, type Press, type Stroke } from "./input.ts";

const move = ({ x, y }: Point, duration = 0): object => ({ type: "pointerMove", x, y, duration });
const pause = (duration: number): object => ({ type: "pause", duration });
const TAP_MS = 20;

/** Input through the tree server. It cannot hold a key. */
export class ServerInput implements Input {
  readonly #server: TreeServer;

  constructor(server: TreeServer) {
    this.#server = server;
  }

  tap(point: Point): Promise<void> {
    return this.#touch(point, [pause(TAP_MS)], 0);
  }

  stroke({ from, to, durationMs, kind }: Stroke): Promise<void> {
    const stays = from.x === to.x && from.y === to.y;
    const steps = [
      ...(kind === "drag" ? [pause(PICK_UP_MS)] : []),
      stays ? pause(durationMs) : move(to, durationMs),
      ...(kind === "swipe" ? [] : [pause(REST_MS)]),
    ];
    return this.#touch(from, steps, durationMs);
  }

  async press({ code, repeat }: Press, signal: AbortSignal): Promise<undefined> {
    for (let count = 0; count < repeat; count++) {
      signal.throwIfAborted();
      await this.#server.call("appium/device/press_keycode", { keycode: code });
    }
  }

  async #touch(start: Point, steps: object[], busyMs: number): Promise<void> {
    const finger = {
      type: "pointer",
      id: "finger",
      parameters: { pointerType: "touch" },
      actions: [
        move(start),
        { type: "pointerDown", button: 0 },
        ...steps,
        { type: "pointerUp", button: 0 },
      ],
    };
    await this.#server.call("actions", { actions: [finger] }, busyMs);
  }
}
