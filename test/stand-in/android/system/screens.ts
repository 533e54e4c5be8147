import type { Scene, View } from "./drawing.ts";
import type { Size } from "./machine.ts";
import { RESOLVER } from "./packages.ts";
import type { System } from "./system.ts";

export interface Activity {
  package: string;
  class: string;
}

export const shortName = (activity: Activity): string =>
  `${activity.package}/${activity.class.startsWith(`${activity.package}.`) ? activity.class.slice(activity.package.length) : activity.class}`;

/** The window manager: which screen is up, what it shows, and what a tap on it does. */
export class Screens {
  /** Back to front, above the home screen. */
  tasks: Activity[] = [];
  dialog?: "anr" | "power";
  keyguard: boolean;
  awake = true;
  typed = "";
  /** Shown on every screen, so that any input changes the picture. */
  lastInput = "no input yet";
  private taps = 0;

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
    return this.tasks.at(-1) ?? this.system.packages.home;
  }

  /** The title of the focused window. */
  get focus(): string | undefined {
    const { top } = this;
    if (this.dialog === "anr") return "Application Not Responding: com.android.systemui";
    if (this.dialog === "power") return "ActionsDialog";
    if (this.keyguard) return this.system.api >= 30 ? "NotificationShade" : "StatusBar";
    return top && `${top.package}/${top.class}`;
  }

  change(state: Partial<Pick<Screens, "tasks" | "dialog" | "keyguard" | "awake" | "typed">>): void {
    Object.assign(this, state);
    this.system.emit("redraw");
  }

  start(activity: Activity): void {
    const others = this.tasks.filter((task) => task.package !== activity.package);
    const tag = this.system.api >= 29 ? "ActivityTaskManager" : "ActivityManager";
    this.system.log.write("I", tag, `START u0 {cmp=${shortName(activity)}} from uid 2000`);
    const isHome = activity.package === this.system.packages.home?.package;
    this.change({ tasks: isHome ? [] : [...others, activity], typed: "" });
  }

  stop(name: string): void {
    this.change({ tasks: this.tasks.filter((task) => task.package !== name) });
  }

  tap(x: number, y: number): void {
    const inside = (view: View) =>
      x >= view.x && x < view.x + view.width && y >= view.y && y < view.y + view.height;
    this.views().findLast(inside)?.onTap?.();
  }

  get scene(): Scene {
    const { faults, properties } = this.system;
    // ATD images switch HWUI's drawing off (ThreadedRenderer's setDrawingEnabled).
    const draws = !["0", "false"].includes(properties.get("debug.hwui.drawing_enabled"));
    const visible = this.awake && draws && !faults.has("blank-screen");
    return { ...this.size, views: visible ? this.views() : [] };
  }

  private views(): View[] {
    const { width, height } = this.size;
    const row = (top: number, rows: number, color: number, text?: string, onTap?: () => void) => {
      const margin = onTap ? width / 10 : 0;
      const box = { x: margin, y: (top * height) / 20, height: (rows * height) / 20 };
      return { ...box, width: width - 2 * margin, color, text, onTap };
    };
    const frame = [
      row(0, 2, 0xb3261e, "NOT ANDROID"),
      row(2, 1, 0x30343b, `droidkiln stand-in, API ${this.system.api}, ${this.system.locale}`),
      row(19, 1, 0x30343b, this.lastInput),
    ];
    const page = (color: number, title: string) => [row(3, 16, color), row(3.5, 1.5, color, title)];
    if (!this.system.services.has("window")) return [...frame, ...page(0x101418, "Starting")];
    if (this.dialog) {
      const title = this.dialog === "anr" ? "System UI isn't responding" : "Power menu";
      const close = () => this.change({ dialog: undefined });
      return [...frame, ...page(0x4a4458, title), row(12, 2, 0x6750a4, "Close", close)];
    }
    if (this.keyguard) return [...frame, ...page(0x101418, "Swipe to unlock")];
    const app = this.tasks.at(-1);
    if (app) {
      return [
        ...frame,
        ...page(0x1b4d3e, app.package),
        row(6, 2, 0x0f2e25, this.typed || "Type here", () => undefined),
        row(9, 2, 0x2e8b57, `Taps: ${this.taps}`, () => this.taps++),
      ];
    }
    if (this.top === RESOLVER) return [...frame, ...page(0x30343b, "Select a Home app")];
    const apps = this.top ? this.system.packages.all.filter(({ launchable }) => launchable) : [];
    const icons = apps.slice(0, 6).map(({ name, activities: [first = ""] }, index) => {
      const open = () => this.start({ package: name, class: first });
      return row(6 + 2 * index, 1.6, 0x3f6fb5, name, open);
    });
    return [...frame, ...page(0x1d3557, this.top ? "Home" : "No launcher"), ...icons];
  }
}
