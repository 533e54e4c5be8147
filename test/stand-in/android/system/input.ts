import { pressInApp } from "../ui/key-handling.ts";
import { fit, turnedSize } from "./drawing.ts";
import { Gesture } from "./gesture.ts";
import { characterOf } from "./keys.ts";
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

/** The input dispatcher. It logs what it delivers under the tags StandInInput and StandInKeys. */
export class Input {
  recent: InputEvent[] = [];
  lastActivity = Date.now();
  private gesture?: Gesture;
  /** The keys that are down, and since when. */
  private readonly held = new Map<string, number>();
  private buttonHasFocus = false;

  constructor(private readonly system: System) {}

  touch(action: InputEvent["action"], point: Point, device: number): void {
    const { screens } = this.system;
    if (!screens.awake || !this.accept({ ...point, action, device, time: Date.now() })) return;
    const { gesture } = this;
    if (action === "MOVE") return gesture?.move(point);
    this.cancelTouch();
    if (action === "DOWN") this.gesture = new Gesture(this.system, point);
    else if (gesture) this.report(gesture.lift(point));
  }

  cancelTouch(): void {
    this.gesture?.cancel();
    this.gesture = undefined;
  }

  /** The state of a pointing device over a picture of the screen. */
  pointer(pressed: boolean, { x, y }: Point, picture: Size): void {
    if (!pressed && !this.gesture) return;
    for (let quarter = 0; quarter < this.system.screens.rotation; quarter++)
      [x, y, picture] = [y, picture.width - x, turnedSize(picture, 1)];
    const { scale, left, top } = fit(this.system.screens.size, picture);
    const action = !pressed ? "UP" : this.gesture ? "MOVE" : "DOWN";
    this.touch(action, { x: (x - left) / scale, y: (y - top) / scale }, HARDWARE);
  }

  /** A press and release. */
  key(key: string, device = HARDWARE, character?: string): void {
    this.keyDown(key, device, character);
    this.keyUp(key, device);
  }

  keyDown(key: string, device = HARDWARE, character?: string): void {
    const { screens, log } = this.system;
    // The kernel drops a second press of a key that is down.
    if (device === HARDWARE && this.held.has(key)) return;
    if (!this.accept({ key, device, time: Date.now(), action: "DOWN" })) return;
    this.held.set(key, Date.now());
    log.write("I", "StandInKeys", `down KEYCODE_${key}`, "main");
    const isHeld = (name: string) =>
      this.held.has(`${name}_LEFT`) || this.held.has(`${name}_RIGHT`);
    // Generic.kcm falls back from ESCAPE to BACK.
    const meaning = key === "ESCAPE" ? "BACK" : key;
    if (key === "POWER") screens.awake = !screens.awake;
    else if (key === "WAKEUP" || key === "SLEEP") screens.awake = key === "WAKEUP";
    else if (screens.dialog === "anr") this.keyOnErrorDialog(key);
    else if (key === "MENU" && screens.keyguard) screens.keyguard = false;
    else if (key === "HOME") Object.assign(screens, { tasks: [], dialog: undefined });
    else if (key === "APP_SWITCH" && !screens.keyguard) {
      screens.dialog = screens.dialog === "recents" ? undefined : "recents";
    } else if (screens.app) {
      const typed = /^[\t\n]$/.test(character ?? "") ? undefined : character;
      pressInApp(this.system, screens.app, {
        key: meaning,
        character: typed ?? characterOf(key, isHeld("SHIFT")),
        control: isHeld("CTRL"),
      });
    } else if (meaning === "BACK") screens.dialog = undefined;
    this.report(`key KEYCODE_${key}`);
  }

  keyUp(key: string, device = HARDWARE): void {
    const since = this.held.get(key);
    this.held.delete(key);
    if (!since || !this.accept({ key, device, time: Date.now(), action: "UP" })) return;
    this.system.log.write(
      "I",
      "StandInKeys",
      `up KEYCODE_${key} after ${Date.now() - since} ms`,
      "main",
    );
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
