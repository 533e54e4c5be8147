import type { System } from "../system/system.ts";
import { type App, openPage } from "./app.ts";
import { edit, insert } from "./editing.ts";
import { isFocusable } from "./widget.ts";

export interface KeyPress {
  key: string;
  character?: string;
  control: boolean;
}

const FOCUS_STEPS: Record<string, number> = {
  ...{ TAB: 1, DPAD_DOWN: 1, DPAD_RIGHT: 1 },
  ...{ DPAD_UP: -1, DPAD_LEFT: -1 },
};
/** KeyEvent.isConfirmKey. */
const CONFIRM_KEYS = ["DPAD_CENTER", "ENTER", "NUMPAD_ENTER", "SPACE"];

/** What the app in front does with a key. With no field in focus, characters are lost. */
export function pressInApp(system: System, app: App, { key, character, control }: KeyPress): void {
  const { screens, clipboard } = system;
  const focusable = screens.widgets.filter(isFocusable);
  const focused = focusable.find((widget) => widget.focused);
  const step = FOCUS_STEPS[key];
  if (focused?.field) {
    if (edit(focused.field, key, control, clipboard)) return;
    const typed = key === "ENTER" && focused.multiLine ? "\n" : character;
    if (typed && !control) return insert(focused.field, typed);
  }
  if (step) app.focus = Math.max(0, Math.min(focusable.length - 1, (app.focus ?? -1) + step));
  else if (CONFIRM_KEYS.includes(key)) (focused?.onEnter ?? focused?.onTap)?.();
  else if (key === "BACK" && system.faults.has("vega")) app.status = "Went back";
  else if (key === "BACK" && app.page !== "main") openPage(app, "main");
  else if (key === "BACK") screens.tasks.pop();
  else if (key === "MENU" && screens.showsSurface) app.switches.menu = !app.switches.menu;
  else if (key === "MEDIA_PLAY_PAUSE" && screens.showsSurface) {
    app.due = app.due.flash ? {} : { flash: Date.now() };
  }
}
