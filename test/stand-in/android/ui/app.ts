import type { Size } from "../system/machine.ts";
import type { System } from "../system/system.ts";
import type { Field, Grid, Widget } from "./widget.ts";

/** What one app's process remembers. It is plain data, so that a snapshot can hold it. */
export interface App {
  name: string;
  pid: number;
  page: string;
  /** The data and extras of the intent that opened it. */
  opened: string[];
  status: string;
  taps: number;
  /** A position among the page's focusable widgets. */
  focus?: number;
  fields: Record<string, Field>;
  switches: Record<string, boolean>;
  scrolled: number;
  /** Times at which something is to happen by itself. */
  due: { loaded?: number; shift?: number; toastEnd?: number; flash?: number; flashEnd?: number };
  framesPerSecond?: number;
  frame: number;
}

export interface PageContext {
  app: App;
  system: System;
  size: Size;
  at: Grid;
}

export type Page = (context: PageContext) => Widget[];

export const BEEP_MS = 200;
export const BEEP_PERIOD_MS = 1000;
export const MOVING_PAGES = ["animation", "clock"];

export const newApp = (name: string, pid: number): App => ({
  ...{ name, pid, page: "main", opened: [], status: "Nothing yet", taps: 0, scrolled: 0 },
  ...{ fields: {}, switches: {}, due: {}, frame: 0 },
});

export function openPage(app: App, page: string): void {
  const flash = page === "beep" ? Date.now() + BEEP_PERIOD_MS / 2 : undefined;
  Object.assign(app, { page, focus: page === "tv" ? 0 : undefined, status: "Nothing yet" });
  Object.assign(app, { scrolled: 0, due: { flash } });
  app.switches.shifted = false;
}

/** Does what has fallen due. */
export function advance(app: App, system: System, now: number): void {
  const take = (name: keyof App["due"]) =>
    (app.due[name] ?? Infinity) <= now && delete app.due[name];
  if (MOVING_PAGES.includes(app.page)) app.frame++;
  if (take("loaded")) app.status = "Loaded";
  if (take("shift")) app.switches.shifted = true;
  take("toastEnd");
  take("flashEnd");
  if (take("flash")) {
    Object.assign(app.due, { flash: now + BEEP_PERIOD_MS, flashEnd: now + BEEP_MS });
    system.emit("sound", now, BEEP_MS);
  }
}

/** Milliseconds until `advance` has work, or Infinity. */
export function untilNextChange(app: App, system: System): number {
  // Drawing more often would take all of an emulated CPU.
  const rate = app.framesPerSecond ?? (system.network.isReal ? 2 : 10);
  const frame = MOVING_PAGES.includes(app.page) ? 1000 / rate : Infinity;
  return Math.min(frame, ...Object.values(app.due).map((time) => (time ?? Infinity) - Date.now()));
}
