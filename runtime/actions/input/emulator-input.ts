import { setTimeout as sleep } from "node:timers/promises";
import type { Point } from "../../../schemas/generated/actions.ts";
import type { Controller } from "../../engines/emulator/controller.ts";
import { PICK_UP_MS, REST_MS, type Input, type Press, type Stroke } from "./input.ts";
import { keyName } from "./keys.ts";

const FRAME_MS = 16;

/** The keys that the emulator knows by a W3C name, which no keyboard layout changes. */
const w3cNames: Record<string, string> = {
  BACK: "GoBack",
  HOME: "GoHome",
  APP_SWITCH: "AppSwitch",
  POWER: "Power",
  ENTER: "Enter",
  DEL: "Backspace",
  TAB: "Tab",
  DPAD_UP: "ArrowUp",
  DPAD_DOWN: "ArrowDown",
  DPAD_LEFT: "ArrowLeft",
  DPAD_RIGHT: "ArrowRight",
  VOLUME_UP: "AudioVolumeUp",
  VOLUME_DOWN: "AudioVolumeDown",
};

export function emulatorHasKey(code: number): boolean {
  return keyName(code) in w3cNames;
}

/** The emulator's own touch screen and keyboard. Points are the panel's. */
export class EmulatorInput implements Input {
  readonly #controller: Controller;
  readonly #evdev: number | undefined;

  /** `evdev` is Linux's code for the key that will be pressed, in place of its W3C name. */
  constructor(controller: Controller, evdev?: number) {
    this.#controller = controller;
    this.#evdev = evdev;
  }

  async tap(point: Point): Promise<void> {
    try {
      await this.#controller.touch(point, true);
    } finally {
      await this.#controller.touch(point, false);
    }
  }

  async stroke({ from, to, durationMs, kind }: Stroke, signal: AbortSignal): Promise<void> {
    const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal });
    let at = from;
    try {
      await this.#controller.touch(at, true);
      if (kind === "drag") await pause(PICK_UP_MS);
      const start = performance.now();
      for (let share = 0; share < 1;) {
        await pause(Math.min(FRAME_MS, durationMs));
        share = Math.min(1, (performance.now() - start) / durationMs);
        const along = (axis: "x" | "y"): number =>
          Math.round(from[axis] + (to[axis] - from[axis]) * share);
        if (along("x") === at.x && along("y") === at.y) continue;
        at = { x: along("x"), y: along("y") };
        await this.#controller.touch(at, true);
      }
      if (kind !== "swipe") await pause(REST_MS);
    } finally {
      await this.#controller.touch(at, false);
    }
  }

  async press({ code, repeat, holdMs }: Press, signal: AbortSignal): Promise<undefined> {
    const key = this.#evdev ?? w3cNames[keyName(code)] ?? "";
    for (let count = 0; count < repeat; count++) {
      signal.throwIfAborted();
      if (holdMs === undefined) await this.#controller.key(key, "press");
      else await this.#hold(key, holdMs, signal);
    }
  }

  async #hold(key: string | number, holdMs: number, signal: AbortSignal): Promise<void> {
    try {
      await this.#controller.key(key, "down");
      await sleep(holdMs, undefined, { signal });
    } finally {
      await this.#controller.key(key, "up");
    }
  }
}
