import { EventEmitter } from "node:events";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { Automation } from "../automation/automation.ts";
import { openPage } from "../ui/app.ts";
import { AdbGate } from "./adb-gate.ts";
import { AppData } from "./app-data.ts";
import { draw, turn, turnedSize, type Picture } from "./drawing.ts";
import { prepareData } from "./files.ts";
import { Input } from "./input.ts";
import { Log } from "./log.ts";
import type { Machine, Size } from "./machine.ts";
import { type Memory, memoryOf, recall } from "./memory.ts";
import { Network } from "./network.ts";
import { Notifications } from "./notifications.ts";
import { Packages } from "./packages.ts";
import { Properties } from "./properties.ts";
import { Screens } from "./screens.ts";
import { Settings } from "./settings.ts";

export const faultNames = [
  ...["anr-dialog", "blank-screen", "dead-input", "drops-settings", "exits-at-start"],
  ...["ignores-poweroff", "kernel-panic", "never-boots", "no-data-disk", "no-input-service"],
  ...["stall", "unauthorized", "vega"],
];

const SERVICES = [
  ...[
    "activity",
    "alarm",
    "input",
    "lock_settings",
    "mount",
    "package",
    "phone",
    "power",
    "settings",
  ],
  ...["notification", "wifi", "window"],
];
const SERVICE_SPREAD_MS = 500;
const STALL_AFTER_BOOT_MS = 5000;

/** init and the system server in one: what outlives the framework, and the framework. */
export class System extends EventEmitter<{
  redraw: [];
  booted: [];
  sound: [start: number, ms: number];
}> {
  readonly properties: Properties;
  readonly packages: Packages;
  readonly api: number;
  readonly log = new Log();
  readonly adb = new AdbGate(this);
  readonly network = new Network(this);
  readonly automation = new Automation(this);
  readonly notifications = new Notifications();
  readonly clipboard = { text: "" };
  /** The Android commands that are running, by pid. */
  readonly running = new Map<number, string>();
  readonly appData: AppData;
  readonly services = new Set<string>();
  readonly faults = new Set<string>();
  settings!: Settings;
  screens!: Screens;
  input!: Input;
  locale = "";
  stalled = false;
  private readonly font: Buffer;
  private timers: NodeJS.Timeout[] = [];

  constructor(readonly machine: Machine) {
    super();
    prepareData(machine);
    this.properties = new Properties(machine);
    this.api = Number(this.properties.get("ro.build.version.sdk"));
    this.packages = new Packages(machine, this.properties);
    this.appData = new AppData(machine);
    this.font = readFileSync(machine.path("/system/fonts/console.psf"));
    this.properties.on("set", (name, value) => this.onProperty(name, value));
    this.loadFramework();
    this.setMaxListeners(0).on("redraw", () => this.screens.onRedraw());
  }

  get debuggable(): boolean {
    return this.properties.get("ro.debuggable") === "1";
  }

  boot(): void {
    this.log.write("I", "StandIn", "This is droidkiln's stand-in, not Android.", "main");
    for (const fault of this.machine.faults) {
      if (fault !== "stall") this.addFault(fault);
      else this.once("booted", () => setTimeout(() => this.addFault(fault), STALL_AFTER_BOOT_MS));
    }
    this.linkTimeZone();
    this.adb.restart();
    this.properties.set("init.svc.adbd", "running");
    this.startFramework();
  }

  /** In place of `boot`, for a machine whose memory was saved. Nothing starts anew but adbd. */
  wake(memory: Memory): void {
    recall(this, memory);
    for (const fault of this.machine.faults) this.addFault(fault);
    this.linkTimeZone();
    this.adb.restart();
    this.timers.push(setInterval(() => this.sleepWhenIdle(), 1000));
    this.emit("redraw");
  }

  async halt(): Promise<void> {
    this.stopFramework();
    await this.adb.stop();
  }

  /**
   * With no size, as screencap takes it. With one, as a display of that size shows it: a display
   * never turns, so at ROTATION_90 the content is turned clockwise in it (Display.getRotation).
   */
  picture(size?: Size, order: "rgba" | "bgra" = "rgba"): Picture {
    const { scene, rotation } = this.screens;
    if (!size) return draw(scene, scene, this.font, order);
    return turn(draw(scene, turnedSize(size, rotation), this.font, order), rotation);
  }

  /** As a virtual display of this size shows it. */
  upright(size: Size): Picture {
    return draw(this.screens.scene, size, this.font, "rgba");
  }

  /** What a snapshot keeps of screens, apps and services, as plain data. */
  memory(): Memory {
    return memoryOf(this);
  }

  hasTimeZone(zone: string): boolean {
    const file = this.machine.path(`/system/usr/share/zoneinfo/${zone}`);
    return /^[\w+-]+(\/[\w+-]+)*$/.test(zone) && existsSync(file) && !existsSync(`${file}/.`);
  }

  private loadFramework(): void {
    this.settings = new Settings(this.machine, this.faults, () => this.emit("redraw"));
    this.screens = new Screens(this);
    this.input = new Input(this);
    // Zygote reads the property once, as it starts, and the user's own list overrides it.
    this.locale =
      this.settings.get("system", "system_locales")?.split(",")[0] ||
      this.properties.get("persist.sys.locale") ||
      this.properties.get("ro.product.locale");
  }

  private startFramework(): void {
    const after = (ms: number, step: () => void) => this.timers.push(setTimeout(step, ms));
    this.loadFramework();
    this.properties.set("init.svc.zygote", "running");
    this.properties.set("init.svc.bootanim", "running");
    this.log.write("I", "SystemServer", "Entered the Android system server!");
    this.emit("redraw");
    if (this.faults.has("never-boots")) return;
    if (this.faults.has("anr-dialog")) this.addFault("anr-dialog");
    after(100, () => {
      // Nothing clears these when the framework restarts, and users see services come after them.
      for (const name of ["sys.boot_completed", "dev.bootcomplete", "service.bootanim.exit"]) {
        this.properties.set(name, "1");
      }
      this.properties.set("init.svc.bootanim", "stopped");
      for (const service of SERVICES) {
        after(Math.random() * SERVICE_SPREAD_MS, () => {
          if (service !== "input" || !this.faults.has("no-input-service"))
            this.services.add(service);
          if (service === "window") this.emit("redraw");
        });
      }
      if (this.faults.has("vega")) this.showTvApp();
      this.emit("booted");
    });
    this.timers.push(setInterval(() => this.sleepWhenIdle(), 1000));
  }

  private showTvApp(): void {
    const app = this.screens.start({ package: "com.example.tv", class: "com.example.tv.Main" });
    if (app) openPage(app, "tv");
    this.screens.change({ keyguard: false });
  }

  private stopFramework(): void {
    for (const timer of this.timers.splice(0)) clearTimeout(timer);
    this.settings.dropPendingWrite();
    this.packages.dropPendingWrite();
    this.services.clear();
    this.automation.killAll();
    this.notifications.posted = [];
    this.properties.set("init.svc.zygote", "stopped");
    this.emit("redraw");
  }

  private sleepWhenIdle(): void {
    const timeout = Math.max(10_000, Number(this.settings.get("system", "screen_off_timeout")));
    // Bit 0 is BATTERY_PLUGGED_AC, which is how a virtual device is powered.
    const staysOn = Number(this.settings.get("global", "stay_on_while_plugged_in")) & 1;
    const idle = Date.now() - this.input.lastActivity > timeout;
    if (idle && !staysOn && this.screens.awake) this.screens.change({ awake: false });
  }

  private linkTimeZone(): void {
    const link = this.machine.path("/dev/standin/localtime");
    rmSync(link, { force: true });
    const zone = this.properties.get("persist.sys.timezone");
    if (this.hasTimeZone(zone)) symlinkSync(`/system/usr/share/zoneinfo/${zone}`, link);
  }

  private addFault(fault: string): void {
    if (fault === "none") this.faults.clear();
    else if (faultNames.includes(fault)) this.faults.add(fault);
    else throw new Error(`The stand-in has no fault "${fault}". It has ${faultNames.join(", ")}.`);
    if (fault === "kernel-panic" || fault === "exits-at-start") this.machine.crash(fault);
    if (fault === "none" && this.services.size > 0) this.services.add("input");
    if (fault === "no-input-service") this.services.delete("input");
    // The delay lets the setprop that asked for it return.
    if (fault === "stall") setTimeout(() => (this.stalled = true), 500);
    if (fault === "anr-dialog") {
      this.log.write("E", "ActivityManager", "ANR in com.android.systemui");
      this.screens.dialog = "anr";
    }
    this.emit("redraw");
  }

  private onProperty(name: string, value: string): void {
    if (name === "debug.standin.fault") for (const fault of value.split(",")) this.addFault(fault);
    if (name === "debug.hwui.drawing_enabled") this.emit("redraw");
    if (name === "persist.sys.timezone") this.linkTimeZone();
    if (name === "ctl.restart" && value === "adbd") setTimeout(() => this.adb.restart(), 50);
    if (name.startsWith("ctl.") && value === "zygote") {
      if (name !== "ctl.start") this.stopFramework();
      if (name !== "ctl.stop" && this.timers.length === 0) this.startFramework();
    }
    if (name === "sys.powerctl" && !this.faults.has("ignores-poweroff")) {
      const action = /^(shutdown|reboot)(,|$)/.exec(value)?.[1] as
        "shutdown" | "reboot" | undefined;
      if (!action) return;
      // init kills the system server without asking it to write anything (init/reboot.cpp).
      this.stopFramework();
      setTimeout(() => this.machine.power(action), 50);
    }
  }
}
