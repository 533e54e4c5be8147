import { fit, turnedSize } from "./drawing.ts";
import type { Size } from "./machine.ts";
import type { System } from "./system.ts";

export interface Point {
  x: number;
  y: number;
}

export type InputEvent = { time: number; action: "DOWN" | "MOVE" | "UP"; device: number } & (
  Point | { key: string }
);

/** The device id of events that `input` injects. */
export const INJECTED = -1;
const HARDWARE = 2;
const RECENT_QUEUE_MAX = 10;
const TOUCH_SLOP = 16;

/** The input dispatcher. It logs what it delivers under the tag StandInInput. */
export class Input {
  recent: InputEvent[] = [];
  lastActivity = Date.now();
  private down?: Point;
  private buttonHasFocus = false;

  constructor(private readonly system: System) {}

  touch(action: InputEvent["action"], point: Point, device: number): void {
    const { screens } = this.system;
    if (!screens.awake || !this.accept({ ...point, action, device, time: Date.now() })) return;
    if (action === "DOWN") this.down = point;
    if (action !== "UP" || !this.down) return;
    const from = this.down;
    const at = ({ x, y }: Point) => `${Math.round(x)} ${Math.round(y)}`;
    this.down = undefined;
    if (Math.hypot(point.x - from.x, point.y - from.y) < TOUCH_SLOP) {
      screens.tap(point.x, point.y);
      this.report(`tap ${at(point)}`);
    } else {
      screens.keyguard = false;
      this.report(`swipe ${at(from)} ${at(point)}`);
    }
  }

  /** The state of a pointing device over a picture of the screen. */
  pointer(pressed: boolean, { x, y }: Point, picture: Size): void {
    if (!pressed && !this.down) return;
    for (let quarter = 0; quarter < this.system.screens.rotation; quarter++)
      [x, y, picture] = [y, picture.width - x, turnedSize(picture, 1)];
    const { scale, left, top } = fit(this.system.screens.size, picture);
    const action = !pressed ? "UP" : this.down ? "MOVE" : "DOWN";
    this.touch(action, { x: (x - left) / scale, y: (y - top) / scale }, HARDWARE);
  }

  /** A press and release. */
  key(key: string, device = HARDWARE, character?: string): void {
    const { screens } = this.system;
    const event = { key, device, time: Date.now() };
    if (!this.accept({ ...event, action: "DOWN" })) return;
    this.accept({ ...event, action: "UP" });
    const typed = character ?? (key === "SPACE" ? " " : key.length === 1 ? key.toLowerCase() : "");
    if (key === "POWER") screens.awake = !screens.awake;
    else if (key === "WAKEUP" || key === "SLEEP") screens.awake = key === "WAKEUP";
    else if (screens.dialog === "anr") this.keyOnErrorDialog(key);
    else if (key === "MENU") screens.keyguard = false;
    else if (key === "HOME") screens.tasks = [];
    else if (key === "DEL") screens.typed = screens.typed.slice(0, -1);
    // Generic.kcm falls back from ESCAPE to BACK.
    else if (key !== "BACK" && key !== "ESCAPE") screens.typed += typed;
    else if (screens.dialog === "power") screens.dialog = undefined;
    else screens.tasks.pop();
    this.report(`key KEYCODE_${key}`);
  }

  /** It cannot be cancelled, and no button has focus until a navigation key leaves touch mode. */
  private keyOnErrorDialog(key: string): void {
    if (key === "DPAD_DOWN" || key === "TAB") this.buttonHasFocus = true;
    if (!this.buttonHasFocus || (key !== "ENTER" && key !== "DPAD_CENTER")) return;
    this.buttonHasFocus = false;
    this.system.screens.dialog = undefined;
  }

  private accept(event: InputEvent): boolean {
    const { faults, services } = this.system;
    if (faults.has("dead-input") || !services.has("input")) return false;
    this.recent = [...this.recent, event].slice(-RECENT_QUEUE_MAX);
    this.lastActivity = event.time;
    return true;
  }

  private report(what: string): void {
    this.system.screens.lastInput = what;
    this.system.log.write("I", "StandInInput", what, "main");
    this.system.emit("redraw");
  }
}
