import { DroidkilnError } from "../../../schemas/errors.ts";
import { AdbClient, type Perform } from "../../android/adb-client.ts";
import type { Geometry } from "../../android/geometry.ts";
import type { Controller } from "../../engines/emulator/controller.ts";
import { EmulatorInput } from "../input/emulator-input.ts";
import type { Input, Press } from "../input/input.ts";
import { keyName } from "../input/keys.ts";
import { evdevCodeFor } from "../input/remote-keys.ts";
import { displayOff, emulatorCamera } from "../pictures/cameras.ts";
import type { Camera } from "../pictures/picture.ts";
import { Session } from "../session.ts";
import type { Screen } from "../ui/screen.ts";

export function needsAdb(what: string): DroidkilnError {
  return new DroidkilnError(
    "NEEDS_ADB",
    `${what} needs adb, and this emulator is driven over gRPC alone.`,
    "Use `screenshot`, `remote`, points and `waitForPixels`. If it runs Android, --serial reaches it through adb.",
  );
}

export function notOnVega(what: string): DroidkilnError {
  return new DroidkilnError(
    "INPUT_REFUSED",
    `${what} does not reach apps on Vega.`,
    "Only keys do: `remote` presses them, and letters are KEY_A to KEY_Z.",
  );
}

export class NoAdb extends AdbClient {
  readonly patience = 1;
  readonly isLocal = true;

  disconnect(): void {
    // There is no connection.
  }

  protected connect(): Promise<Perform> {
    return Promise.reject(needsAdb("This"));
  }
}

/** An emulator that is reached by its gRPC service alone. Its screen is its panel. */
export class GrpcSession extends Session {
  declare readonly controller: Controller;
  override readonly hasAdb = false;

  override look(): Promise<Screen> {
    const { message, hint } = needsAdb("Reading the screen's tree");
    return Promise.reject(new DroidkilnError("TREE_NEEDS_ADB", message, hint));
  }

  override async geometry(): Promise<Geometry> {
    const picture = await this.controller.pictureIfOn("rgba");
    if (!picture) throw displayOff();
    return { width: picture.width, height: picture.height, rotation: 0, isNative: true };
  }

  override camera(): Camera {
    return emulatorCamera(this.controller, { capture: () => Promise.reject(displayOff()) });
  }

  override async touchInput(): Promise<Input> {
    if (await this.controller.isVega()) throw notOnVega("A touch");
    return new EmulatorInput(this.controller);
  }

  override async keyInput({ code }: Press): Promise<Input> {
    await this.requireKeyboard();
    const name = keyName(code);
    const evdev = evdevCodeFor({ name, android: name }, await this.keyboard());
    return new EmulatorInput(this.controller, evdev);
  }

  /** Without a keyboard, the emulator takes keys and drops them. */
  override async requireKeyboard(): Promise<void> {
    if (await this.controller.isVega()) return;
    if (!/^(no|false|0)$/.test((await this.controller.hardware("hw.keyboard")) ?? "")) return;
    const hint = "Set hw.keyboard=yes in the AVD's config.ini, and start it again.";
    throw new DroidkilnError("INPUT_REFUSED", "This emulator has no keyboard.", hint);
  }
}
