import { once } from "node:events";
import { join } from "node:path";
import { DroidkilnError, formatReport, messageOf, reportOf } from "../../schemas/errors.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import type { Guest } from "../android/guest.ts";
import { RunningMachine } from "../engines/running-machine.ts";
import { finishesWithin, pollUntil } from "../host/deadline.ts";
import { remove } from "../host/files.ts";
import { makeFreshMachine, type DiskOptions } from "./device-disk.ts";
import type { Condition } from "./protocol.ts";
import type { DeviceScreen } from "./screen.ts";
import { stateFiles } from "./state-files.ts";
import { PROBE_TIMEOUT_MS, untilTrouble } from "./watchdog.ts";

/** These two are multiplied by the guest's patience. */
const EARLY_STOP_WAIT_MS = 20_000;
const SUPERVISED_RECOVERY_MS = 60_000;
/** With nobody to replace the device, giving up gains nothing. */
const UNSUPERVISED_RECOVERY_MS = 24 * 3600_000;
const STALLED_STOP_MS = 5000;

export interface DeviceOptions extends DiskOptions {
  name: string;
  hasKeptData: boolean;
  screen: DeviceScreen;
  bootTimeoutMs?: number;
  /** Something restarts the server if it exits. */
  supervised: boolean;
  log: (line: string) => void;
}

/** The life of the one device that a server owns. */
export class Device {
  readonly name: string;
  readonly manifest: Manifest;
  readonly screen: DeviceScreen;
  readonly #options: DeviceOptions;
  #condition: Condition = { state: "starting", progress: "preparing the disks" };
  #running: RunningMachine | undefined;

  constructor(options: DeviceOptions) {
    this.#options = options;
    this.name = options.name;
    this.manifest = options.image.manifest;
    this.screen = options.screen;
  }

  get condition(): Condition {
    return this.#condition;
  }

  /** There from the engine's start to its end, whether or not Android is ready. */
  get guest(): Guest {
    if (this.#running?.engine.child.running) return this.#running.guest;
    throw this.#notReady();
  }

  get readyGuest(): Guest {
    if (this.#condition.state === "ready") return this.guest;
    throw this.#notReady();
  }

  /** Runs the device until it fails for good or `stop` is signalled. The engine is gone afterwards. */
  async run(stop: AbortSignal): Promise<"failed" | "stopped cleanly" | "stopped by force"> {
    const stopAsked = stop.aborted ? Promise.resolve() : once(stop, "abort");
    try {
      const running = (this.#running = await this.#launch(stop));
      await Promise.race([this.#keepReady(running, stop), stopAsked]);
      return (await this.#stop(running)) ? "stopped cleanly" : "stopped by force";
    } catch (error) {
      if (error === stop.reason) return "stopped cleanly";
      await this.#keepEvidence();
      await this.#running?.kill().catch((cause: unknown) => this.#options.log(messageOf(cause)));
      this.#fail(error);
      return "failed";
    }
  }

  async #launch(stop: AbortSignal): Promise<RunningMachine> {
    const report = (progress: string): void => {
      const { state } = this.#condition;
      if (state === "starting") this.#condition = { state, progress };
      if (state !== "failed") this.#options.log(progress);
    };
    if (!this.#options.hasKeptData) await makeFreshMachine(this.#options);
    if (this.screen.launchOptions.xDisplay) report("waiting for the display");
    await this.screen.waitForDisplay(stop);
    stop.throwIfAborted();
    report("starting the engine");
    const folder = join(this.#options.state, stateFiles.machine);
    return RunningMachine.launch(folder, { ...this.screen.launchOptions, report });
  }

  async #keepReady(running: RunningMachine, stop: AbortSignal): Promise<void> {
    const isStopping = (): boolean => stop.aborted;
    await running.waitUntilReady(this.#options.bootTimeoutMs);
    while (!isStopping()) {
      this.#condition = { state: "ready" };
      this.#options.log("ready");
      const trouble = await running.whileAlive(untilTrouble(running.guest, stop));
      if (isStopping()) return;
      if (trouble === "stalled") {
        await this.#awaitRecovery(running);
      } else {
        const progress = "Android or its adbd is restarting";
        this.#condition = { state: "starting", progress };
        this.#options.log(progress);
        await running.waitUntilReady(this.#options.bootTimeoutMs);
      }
    }
  }

  async #awaitRecovery(running: RunningMachine): Promise<void> {
    const { patience } = running.guest;
    const stalled = new DroidkilnError(
      "GUEST_STALLED",
      `Android has not answered for ${formatDuration(PROBE_TIMEOUT_MS * patience)} or more, though its engine runs.`,
      "It may recover if the host is only overloaded. Otherwise stop the device and start it again.",
    );
    this.#fail(stalled);
    await this.#keepEvidence();
    const limit = this.#options.supervised
      ? SUPERVISED_RECOVERY_MS * patience
      : UNSUPERVISED_RECOVERY_MS;
    await running.waitUntilReady(limit).catch((error: unknown) => {
      throw running.engine.child.running ? stalled : error;
    });
  }

  async #stop(running: RunningMachine): Promise<boolean> {
    const { state } = this.#condition;
    const { guest, engine } = running;
    this.#condition = { state: "stopping" };
    if (state === "starting") {
      // Only Android can unmount its disks, and early in a boot it cannot be asked to yet.
      this.#options.log("stopping: waiting for adb");
      const limit = EARLY_STOP_WAIT_MS * guest.patience;
      const answers = async (): Promise<boolean> =>
        !engine.child.running || guest.succeeds(["true"]).catch(() => false);
      await finishesWithin(pollUntil(answers, limit), limit);
    }
    return running.stop(state === "failed" ? STALLED_STOP_MS : undefined);
  }

  async #keepEvidence(): Promise<void> {
    if (!this.#running) return;
    const folder = join(this.#options.state, stateFiles.evidence);
    try {
      await remove(folder);
      await this.#running.keepEvidence(folder);
      this.#options.log(`the evidence is in ${folder}`);
    } catch (error) {
      this.#options.log(`the evidence could not be kept: ${messageOf(error)}`);
    }
  }

  #fail(cause: unknown): void {
    const error = reportOf(cause);
    this.#condition = { state: "failed", error };
    this.#options.log(`failed\n${formatReport(error)}`);
  }

  #notReady(): Error {
    return new DroidkilnError(
      "DEVICE_NOT_READY",
      `The device is not ready: its state is "${this.#condition.state}".`,
      "`droidkiln devices` and the viewer show its progress, or why it failed.",
    );
  }
}
