import { advance, type App, MOVING_PAGES, newApp, untilNextChange } from "../ui/app.ts";
import { SURFACE_PAGES } from "../ui/pages.ts";
import { descendants, gridOf, toViews, type Widget } from "../ui/widget.ts";
import { activeWindow, statusBar } from "../ui/windows.ts";
import type { Scene, View } from "./drawing.ts";
import type { Size } from "./machine.ts";
import type { System } from "./system.ts";

export interface Activity {
  package: string;
  class: string;
}

export const shortName = (activity: Activity): string =>
  `${activity.package}/${activity.class.startsWith(`${activity.package}.`) ? activity.class.slice(activity.package.length) : activity.class}`;

/** The window manager: which screen is up, and what it shows. */
export class Screens {
  /** Back to front, above the home screen. */
  tasks: Activity[] = [];
  dialog?: "anr" | "power" | "recents";
  keyguard: boolean;
  awake = true;
  /** The running processes, by package. */
  apps: Record<string, App> = {};
  nextPid = 2000;
  /** Set while an app's own change is being drawn, so that its picture and sound bear one time. */
  frameTime?: number;
  /** Shown on every screen, so that any input changes the picture. */
  lastInput = "no input yet";
  private changedAt = 0;
  private tick?: { time: number; timer: NodeJS.Timeout };

  constructor(private readonly system: System) {
    this.keyguard = system.settings.get("secure", "lockscreen.disabled") !== "1";
  }

  /** The size in natural orientation that `wm size` has forced, if any. */
  get forcedSize(): Size | undefined {
    const forced = this.system.settings.get("global", "display_size_forced");
    const [width, height] = (forced ?? "").split(",").map(Number);
    return width && height ? { width, height } : undefined;
  }

  get rotation(): number {
    const { settings } = this.system;
    if (settings.get("system", "accelerometer_rotation") === "1") return 0;
    return Number(settings.get("system", "user_rotation") ?? 0) & 3;
  }

  get size(): Size {
    const { width, height } = this.forcedSize ?? this.system.machine.display;
    return this.rotation % 2 ? { width: height, height: width } : { width, height };
  }

  get physicalDensity(): number {
    const { properties } = this.system;
    return Number(
      properties.get("qemu.sf.lcd_density") || properties.get("ro.sf.lcd_density") || 160,
    );
  }

  get density(): number {
    const forced = this.system.settings.get("secure", "display_density_forced");
    return Number(forced || this.physicalDensity);
  }

  get top(): Activity | undefined {
    const { home } = this.system.packages;
    return this.dialog === "recents" ? home : (this.tasks.at(-1) ?? home);
  }

  /** The title of the focused window. */
  get focus(): string | undefined {
    const { top } = this;
    if (this.dialog === "anr") return "Application Not Responding: com.android.systemui";
    if (this.dialog === "power") return "ActionsDialog";
    if (this.keyguard) return this.system.api >= 30 ? "NotificationShade" : "StatusBar";
    return top && `${top.package}/${top.class}`;
  }

  /** The app that input reaches. */
  get app(): App | undefined {
    return this.dialog || this.keyguard ? undefined : this.apps[this.tasks.at(-1)?.package ?? ""];
  }

  get showsSurface(): boolean {
    return SURFACE_PAGES.includes(this.app?.page ?? "");
  }

  /** The time of the last accessibility event. A moving page sends them without a pause. */
  get lastEvent(): number {
    return MOVING_PAGES.includes(this.app?.page ?? "") ? Date.now() : this.changedAt;
  }

  /** Every widget of the active window, from back to front. */
  get widgets(): Widget[] {
    return descendants(activeWindow(this.system).root);
  }

  change(state: Partial<Pick<Screens, "tasks" | "dialog" | "keyguard" | "awake">>): void {
    Object.assign(this, state);
    this.system.emit("redraw");
  }

  /** Returns the app's process, which is started if need be. A home app has none. */
  start(activity: Activity): App | undefined {
    const { api, log, packages, appData } = this.system;
    const name = activity.package;
    const others = this.tasks.filter((task) => task.package !== name);
    const tag = api >= 29 ? "ActivityTaskManager" : "ActivityManager";
    log.write("I", tag, `START u0 {cmp=${shortName(activity)}} from uid 2000`);
    const isHome = name === packages.home?.package;
    if (!isHome && !this.apps[name]) {
      const { pid } = (this.apps[name] = newApp(name, this.nextPid++));
      appData.update(name, { launches: appData.of(name).launches + 1 });
      log.write("I", "ActivityManager", `Start proc ${pid}:${name}/u0a100 for activity`);
      log.write("I", "StandInApp", `${name} started`, "main", pid);
    }
    if (this.dialog === "recents") this.dialog = undefined;
    this.change({ tasks: isHome ? [] : [...others, activity] });
    return this.apps[name];
  }

  /** Ends a package's process, and with it any instrumentation. */
  stop(name: string): void {
    delete this.apps[name];
    this.system.automation.kill(name);
    this.change({ tasks: this.tasks.filter((task) => task.package !== name) });
  }

  /** Notes an accessibility event, and keeps the app in front moving. */
  onRedraw(): void {
    const { app, system } = this;
    if (!this.showsSurface) this.changedAt = Date.now();
    const delay = app && system.services.has("window") ? untilNextChange(app, system) : Infinity;
    if (!app || delay === Infinity || (this.tick && this.tick.time <= Date.now() + delay)) return;
    clearTimeout(this.tick?.timer);
    const step = () => {
      this.tick = undefined;
      if (system.screens !== this) return;
      this.frameTime = Date.now();
      advance(app, system, this.frameTime);
      system.emit("redraw");
      this.frameTime = undefined;
    };
    this.tick = { time: Date.now() + delay, timer: setTimeout(step, delay).unref() };
  }

  get scene(): Scene {
    const { faults, properties } = this.system;
    // ATD images switch HWUI's drawing off (ThreadedRenderer's setDrawingEnabled).
    const draws = !["0", "false"].includes(properties.get("debug.hwui.drawing_enabled"));
    const visible = this.awake && draws && !faults.has("blank-screen");
    return { ...this.size, views: visible ? this.views() : [] };
  }

  get toast(): string | undefined {
    return this.app?.due.toastEnd ? "Saved" : undefined;
  }

  private views(): View[] {
    const { system, toast } = this;
    const page = toViews(activeWindow(system).root);
    if (this.showsSurface) return page;
    const at = gridOf(this.size);
    return [
      ...page,
      ...toViews(statusBar(system).root),
      ...(toast ? [{ ...at(17.5, 1, 0.3), color: 0x30343b, text: toast }] : []),
      { ...at(19, 1, 0), color: 0x30343b, text: this.lastInput },
    ];
  }
}
