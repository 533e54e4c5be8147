import { execFileSync, spawn } from "node:child_process";
import { EventEmitter } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Point } from "../../android/system/input.ts";
import { keyFor } from "../../android/system/keys.ts";
import type { Size } from "../../android/system/machine.ts";
import type { System } from "../../android/system/system.ts";
import { Guest } from "../guest/guest.ts";
import type { Avd } from "./avd.ts";
import { emulatorFolder, log } from "./host.ts";
import type { Options } from "./options.ts";

/** The virtual hardware, which outlasts the guest's reboots. */
export class Emulator extends EventEmitter<{ redraw: [] }> {
  /** Not under TMPDIR, which may be too long for the path of a socket. */
  private readonly folder = mkdtempSync("/tmp/droidkiln-stand-in-");
  private guest?: Guest;

  constructor(
    readonly avd: Avd,
    private readonly options: Options,
    private readonly faults: string[],
  ) {
    super();
    // Crashpad starts its handler in a session of its own, out of reach of a signal to our group.
    spawn(join(emulatorFolder, "crashpad_handler"), [this.folder], {
      detached: true,
      stdio: ["pipe", 1, 2],
    });
  }

  get system(): System | undefined {
    return this.guest?.system;
  }

  async boot(): Promise<void> {
    const { avd, options, faults } = this;
    const power = (action: string) => void this.powerCycle(action === "reboot");
    const guest = new Guest(mkdtempSync(join(this.folder, "boot-")), {
      avd,
      options,
      faults,
      power,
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
    void Promise.resolve(this.guest?.halt()).then(() => {
      execFileSync("chmod", ["-R", "u+rwx", this.folder]);
      rmSync(this.folder, { recursive: true, force: true });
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
    if (again) await this.boot();
    else this.quit();
  }
}
