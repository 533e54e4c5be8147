import type { AdbClient } from "../../android/adb-client.ts";
import { Controller } from "../../engines/emulator/controller.ts";
import { Session } from "../session.ts";
import { listEmulators } from "./discovery.ts";

/** An adb server elsewhere has emulators of its own, under the same serials. */
const LOCAL_SERVER = /^(\/|(127\.0\.0\.1|localhost|::1):)/;

/** A device that adb sees. If it is an emulator of this host, its gRPC gives frames and sound. */
export class AttachedSession extends Session {
  readonly #serial: string | undefined;

  constructor(guest: AdbClient, server: string, serial: string) {
    super(guest);
    this.#serial = LOCAL_SERVER.test(server) ? serial : undefined;
  }

  override async panel(): Promise<Controller | undefined> {
    const emulators = await listEmulators();
    const found = emulators.find(({ consolePort }) => `emulator-${consolePort}` === this.#serial);
    if (!found) return undefined;
    // The server may be at the end of a tunnel. Android 11 and older do not say.
    const avd = await this.guest.property("ro.boot.qemu.avd_name");
    if (avd && avd !== found.avd) return undefined;
    const controller = new Controller(() => Promise.resolve(found.endpoint()));
    return controller.hardware("").then(
      () => controller,
      () => undefined,
    );
  }
}
