import { spawn } from "node:child_process";
import { EventEmitter } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Point } from "../../android/system/input.ts";
import { keyFor } from "../../android/system/keys.ts";
import type { Size } from "../../android/system/machine.ts";
import type { System } from "../../android/system/system.ts";
import { Guest, type SavedGuest } from "../guest/guest.ts";
import type { Avd } from "./avd.ts";
import { emulatorFolder, log } from "./host.ts";
import type { Options } from "./options.ts";
import { QuickBoot } from "./quick-boot.ts";
import { makeWorkFolder, removeWorkFolder } from "./work-folder.ts";

const RESTORE_HANGS = "restore-hangs";

/** The virtual hardware, which outlasts the guest's reboots. */
export class Emulator extends EventEmitter<{ redraw: [] }> {
  private readonly folder = makeWorkFolder();
  private readonly quickBoot: QuickBoot;
  private guest?: Guest;

  constructor(
    readonly avd: Avd,
    private readonly options: Options,
    private readonly faults: string[],
  ) {
    super();
    this.quickBoot = new QuickBoot(avd, options);
    // Crashpad starts its handler in a session of its own, out of reach of a signal to our group.
    spawn(join(emulatorFolder, "crashpad_handler"), [this.folder], {
      detached: true,
      stdio: ["pipe", 1, 2],
    });
  }

  get system(): System | undefined {
    return this.guest?.system;
  }

  async start(): Promise<void> {
    const saved = this.quickBoot.load();
    await this.boot(saved);
    if (!saved) return;
    if (this.system && this.faults.includes(RESTORE_HANGS)) this.system.stalled = true;
    this.quickBoot.loaded();
  }

  private async boot(saved?: SavedGuest): Promise<void> {
    const { avd, options } = this;
    const faults = this.faults.filter((fault) => fault !== RESTORE_HANGS);
    const power = (action: string) => void this.powerCycle(action === "reboot");
    const guest = new Guest(mkdtempSync(join(this.folder, "boot-")), {
      avd,
      options,
      faults,
      power,
      saved,
    });
    guest.system.on("redraw", () => this.emit("redraw"));
    await guest.boot();
    this.guest = guest;
    this.emit("redraw");
  }

  /** SIGTERM and the console's `kill` do not shut Android down, so what it has not synced is lost. */
  quit(): void {
    if (this.system?.faults.has("ignores-poweroff")) return;
    log("INFO", "Wait for emulator to shutdown gracefully before kill");
    this.quickBoot.save(this.guest);
    void Promise.resolve(this.guest?.halt()).then(() => {
      removeWorkFolder(this.folder);
      process.exit(0);
    });
  }

  point(pressed: boolean, at: Point, picture: Size): void {
    if (this.avd.hasTouch) this.system?.input.pointer(pressed, at, picture);
  }

  /** Without hw.keyboard=yes the guest has no device for keys, and they vanish. */
  press(key: string, character?: string): void {
    if (this.avd.isOn("hw.keyboard")) this.system?.input.key(key, undefined, character);
  }

  /** Only ASCII has keys. */
  type(text: string): void {
    for (const character of text.replace(/[^ -~]/g, "")) this.press(keyFor(character), character);
  }

  private async powerCycle(again: boolean): Promise<void> {
    const { guest } = this;
    this.guest = undefined;
    await guest?.halt();
    guest?.sync();
    if (again) return this.boot();
    this.quickBoot.invalidate();
    this.quit();
  }
}
