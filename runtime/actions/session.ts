import type { AdbClient } from "../android/adb-client.ts";
import { readApiLevel } from "../android/facts.ts";
import { readGeometry, type Geometry } from "../android/geometry.ts";
import type { Controller } from "../engines/emulator/controller.ts";
import { emulatorHasKey, EmulatorInput } from "./input/emulator-input.ts";
import type { Input, Press } from "./input/input.ts";
import type { Keyboard } from "./input/remote-keys.ts";
import { ServerInput } from "./input/server-input.ts";
import { ShellInput } from "./input/shell-input.ts";
import { emulatorCamera, guestCamera } from "./pictures/cameras.ts";
import type { Camera } from "./pictures/picture.ts";
import { dumpTree } from "./tree/dump.ts";
import { TreeServer } from "./tree/server.ts";
import { readScreen, type Screen } from "./ui/screen.ts";

/** Before Android 12, each `input` starts a VM. From then on it is quick, and does not wait for animations as the server does. */
const FIRST_API_WITH_QUICK_INPUT = 31;

/** One running Android: chooses the quickest way to read its screen and to send it input. */
export class Session {
  readonly guest: AdbClient;
  readonly controller: Controller | undefined;
  readonly server: TreeServer;
  readonly hasAdb: boolean = true;
  #api: number | undefined;
  #latest: { xml: string; screen: Screen; frame?: string } | undefined;
  #measured: { frame: string; geometry: Geometry } | undefined;

  constructor(guest: AdbClient, controller?: Controller) {
    this.guest = guest;
    this.controller = controller;
    this.server = new TreeServer(guest);
  }

  async api(): Promise<number> {
    return (this.#api ??= await readApiLevel(this.guest));
  }

  /** The screen as it is now. Its refs are not to be trusted until it has been given them. */
  async look(): Promise<Screen> {
    const xml = (await this.server.source()) ?? (await dumpTree(this.guest));
    if (xml !== this.#latest?.xml) {
      const [frame] = /<hierarchy [^>]*width=[^>]*>/.exec(xml.slice(0, 1000)) ?? [];
      this.#latest = { xml, screen: readScreen(xml), frame };
    }
    return this.#latest.screen;
  }

  /**
   * A tree's own size leaves out the system bars. But while the server's trees state the same size
   * and rotation, the screen is the same, so a screen that was just seen spares the question.
   */
  async geometry(seen?: Screen): Promise<Geometry> {
    const frame = seen && seen === this.#latest?.screen ? this.#latest.frame : undefined;
    if (frame && frame === this.#measured?.frame) return this.#measured.geometry;
    const geometry = await readGeometry(this.guest);
    if (frame && geometry.rotation === seen?.rotation) this.#measured = { frame, geometry };
    return geometry;
  }

  async touchInput(seen?: Screen): Promise<Input> {
    if (this.controller && (await this.geometry(seen)).isNative)
      return new EmulatorInput(this.controller);
    return this.#guestInput();
  }

  async keyInput({ code, holdMs }: Press): Promise<Input> {
    if (this.controller && emulatorHasKey(code)) return new EmulatorInput(this.controller);
    return holdMs === undefined ? this.#guestInput() : this.shellInput();
  }

  /** The emulator's keyboard, if there is one to use. */
  async keyboard(): Promise<Keyboard | undefined> {
    return this.controller && ((await this.controller.isVega()) ? "vega" : "emulator");
  }

  /** Throws if keys would be lost. droidkiln's own emulators always have a keyboard. */
  requireKeyboard(): Promise<void> {
    return Promise.resolve();
  }

  /** The emulator whose picture and sound these are, if it can be reached. */
  panel(): Promise<Controller | undefined> {
    return Promise.resolve(this.controller);
  }

  async shellInput(): Promise<ShellInput> {
    return new ShellInput(this.guest, await this.api());
  }

  camera({ isNative }: Geometry): Camera {
    const inGuest = guestCamera(this.guest);
    return this.controller && isNative ? emulatorCamera(this.controller, inGuest) : inGuest;
  }

  async #guestInput(): Promise<Input> {
    const isSlow = (await this.api()) < FIRST_API_WITH_QUICK_INPUT;
    return isSlow && (await this.server.answers())
      ? new ServerInput(this.server)
      : this.shellInput();
  }
}
