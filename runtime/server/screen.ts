import type { Socket } from "node:net";
import { join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import type { LaunchOptions } from "../engines/engine.ts";
import { pollUntil } from "../host/deadline.ts";
import { remove } from "../host/files.ts";
import { noDisplay } from "./errors.ts";
import { dial, fitsSocket, isListening, makeSocketFolder } from "./unix-sockets.ts";

const DISPLAY_TIMEOUT_MS = 60_000;
const SOCKET_NAME = "vnc.sock";

export type ScreenOptions = Omit<LaunchOptions, "report">;

/** Where the device's picture comes from: QEMU's own VNC server, or one that watches an X display. */
export class DeviceScreen {
  readonly launchOptions: ScreenOptions;
  readonly #temporaryFolder: string | undefined;

  /** `given` names the X display and its VNC server, which only the emulator needs. */
  static async of(manifest: Manifest, state: string, given: ScreenOptions): Promise<DeviceScreen> {
    if (manifest.display === "none") return new DeviceScreen({});
    if (manifest.machine.engine === "emulator") {
      if (!given.xDisplay === !given.vncSocket) return new DeviceScreen(given);
      const hint = "Give both for a viewer, or neither for a device with no window.";
      throw new DroidkilnError("USAGE", "--x-display and --vnc-socket go together.", hint);
    }
    if (fitsSocket(state, SOCKET_NAME))
      return new DeviceScreen({ vncSocket: join(state, SOCKET_NAME) });
    const folder = await makeSocketFolder(SOCKET_NAME);
    return new DeviceScreen({ vncSocket: join(folder, SOCKET_NAME) }, folder);
  }

  private constructor(launchOptions: ScreenOptions, temporaryFolder?: string) {
    this.launchOptions = launchOptions;
    this.#temporaryFolder = temporaryFolder;
  }

  get exists(): boolean {
    return this.launchOptions.vncSocket !== undefined;
  }

  /** A VNC server listens only once it has opened its X display, so this waits for both. */
  async waitForDisplay(signal: AbortSignal): Promise<void> {
    const { xDisplay, vncSocket = "" } = this.launchOptions;
    if (!xDisplay) return;
    const answers = (): Promise<boolean> => {
      signal.throwIfAborted();
      return isListening(vncSocket);
    };
    if (await pollUntil(answers, DISPLAY_TIMEOUT_MS)) return;
    throw new DroidkilnError(
      "DISPLAY_UNAVAILABLE",
      `No VNC server for X display ${xDisplay.name} came up on ${vncSocket} in ${DISPLAY_TIMEOUT_MS / 1000} s.`,
      "The logs of Xvfb and x11vnc say why.",
    );
  }

  /** Each caller gets a new connection, so a VNC server's restart costs only the open ones. */
  async connect(): Promise<Socket> {
    const { vncSocket } = this.launchOptions;
    if (vncSocket === undefined) throw noDisplay();
    return dial(vncSocket).catch(() => {
      const hint = "Try again in a moment; the device's status says whether it runs.";
      throw new DroidkilnError("DISPLAY_UNAVAILABLE", "The VNC server does not answer.", hint);
    });
  }

  async close(): Promise<void> {
    if (this.#temporaryFolder) await remove(this.#temporaryFolder);
  }
}
