import { readFileSync } from "node:fs";
import { availableParallelism, homedir, totalmem } from "node:os";
import { join } from "node:path";
import { draw, type View } from "../../android/system/drawing.ts";
import type { Point } from "../../android/system/input.ts";
import type { Size } from "../../android/system/machine.ts";
import type { Avd } from "./avd.ts";
import type { Emulator } from "./emulator.ts";
import { emulatorFolder, fatal, log, readIni } from "./host.ts";
import type { Options } from "./options.ts";
import { XDisplay, type XWindow } from "./x11.ts";

const TOOLBAR = { gap: 10, button: 54, keys: ["POWER", "BACK", "HOME", "APP_SWITCH"] };
const KEYSYMS: Record<number, string> = {
  ...{ 0xff08: "DEL", 0xff09: "TAB", 0xff0d: "ENTER", 0xff1b: "ESCAPE", 0xff50: "MOVE_HOME" },
  ...{ 0xff51: "DPAD_LEFT", 0xff52: "DPAD_UP", 0xff53: "DPAD_RIGHT", 0xff54: "DPAD_DOWN" },
};

/** skin_window_create in skin/window.c. */
function placeWindow(avd: Avd, options: Options, screen: Size): Point & Size {
  const user = readIni(join(avd.folder, "emulator-user.ini"));
  const { width, height } = avd.display;
  const fixed = options.has("fixed-scale");
  const saved = Number(user["window.scale"]);
  const wanted = saved > 0 ? saved : fixed ? 1 : 160 / Number(avd.hardware["hw.lcd.density"]);
  const clamp = (side: number, room: number) =>
    Math.min(Math.max(wanted, (0.3 * room) / side), (0.8 * room) / side);
  const scale = fixed ? wanted : Math.min(clamp(width, screen.width), clamp(height, screen.height));
  const [x = 0, y = 0] = [user["window.x"], user["window.y"]].map((text) => Number(text ?? 100));
  return { x, y, width: Math.round(width * scale), height: Math.round(height * scale) };
}

/** The emulator's Qt windows: the device, the toolbar beside it, and dialogs. */
export class Windows {
  private readonly font = readFileSync(join(emulatorFolder, "lib/console.psf"));
  private readonly settings = readIni(
    join(
      process.env.XDG_CONFIG_HOME || join(homedir(), ".config"),
      "Android Open Source Project/Emulator.conf",
    ),
  );

  private constructor(
    private readonly display: XDisplay,
    private readonly options: Options,
  ) {}

  static async open(options: Options): Promise<Windows> {
    const display = await XDisplay.connect(process.env.DISPLAY ?? "").catch(() => {
      log("WARNING", `could not connect to display ${process.env.DISPLAY ?? ""}`);
      return fatal(
        "This application failed to start because no Qt platform plugin could be initialized.",
        "FATAL",
      );
    });
    display.run().catch((error: Error) => fatal(error.message));
    return new Windows(display, options);
  }

  /** CrashConsentUi.cpp: this dialog is modal, so nothing boots until it is answered. */
  async askAboutCrash(): Promise<void> {
    const mode = this.options.get("crash-report-mode") ?? "ask";
    const preference = this.settings.crashReportPreference ?? "0";
    if (mode === "ask" && preference === "0")
      await this.dialog("Android Emulator closed unexpectedly", { x: 0, y: 0 });
  }

  showDevice(emulator: Emulator, port?: number): void {
    const { avd } = emulator;
    const place = placeWindow(avd, this.options, this.display.size);
    const window = this.display.createWindow(`Android Emulator - ${avd.name}:${port}`, place);
    let timer: NodeJS.Timeout | undefined;
    const paint = () => {
      timer = undefined;
      if (emulator.system && !emulator.system.stalled)
        window.show(emulator.system.picture(place, "bgra"));
    };
    const repaint = () => void (timer ??= setTimeout(paint, 15));
    emulator.on("redraw", repaint);
    window.on("expose", repaint);
    window.on("pointer", (pressed, at) => emulator.point(pressed, at, place));
    window.on("key", (keysym) => {
      const key = KEYSYMS[keysym];
      if (key) emulator.press(key);
      else if (keysym < 0x7f) emulator.type(String.fromCharCode(keysym));
    });
    this.showToolbar(emulator, { x: place.x + place.width + TOOLBAR.gap, y: place.y });
    this.warn(avd, place);
  }

  private showToolbar(emulator: Emulator, at: Point): void {
    const { button, keys } = TOOLBAR;
    const views = keys.map((key, row) => ({
      x: 0,
      y: row * button,
      width: button,
      height: button - 1,
      color: 0x455a64,
      text: key.slice(0, 5),
    }));
    this.panel("Emulator", { ...at, width: button, height: keys.length * button }, views).on(
      "pointer",
      (pressed, { y }) => {
        const key = keys[Math.floor(y / button)];
        if (!pressed && key) emulator.system?.input.key(key);
      },
    );
  }

  /** emulator-qt-window.cpp. These two cover the device but let it boot. Every host counts as nested. */
  private warn(avd: Avd, at: Point): void {
    const on = (key: string) => this.settings[key] !== "false";
    if (on("showNestedWarning") && !this.options.has("no-nested-warnings")) {
      void this.dialog("Emulator Running in Nested Virtualization", at);
    }
    const weak = availableParallelism() < 4 || totalmem() < 2 ** 32;
    if (weak && on(`showCompatibilityWarning_${avd.name}`))
      void this.dialog("Compatibility Warnings", at);
  }

  /** Any click answers it. */
  private dialog(title: string, at: Point): Promise<void> {
    log("INFO", `Displaying warning message dialog with ${title} to user.`);
    const size = { width: 480, height: 240 };
    const window = this.panel(title, { ...at, ...size }, [
      { x: 0, y: 0, ...size, color: 0x5f6368, text: title },
    ]);
    return new Promise((resolve) =>
      window.on("pointer", (pressed) => pressed || resolve(window.close())),
    );
  }

  private panel(title: string, place: Point & Size, views: View[]): XWindow {
    const window = this.display.createWindow(title, place);
    return window.on("expose", () =>
      window.show(draw({ ...place, views }, place, this.font, "bgra")),
    );
  }
}
