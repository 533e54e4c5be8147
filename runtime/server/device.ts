import { once } from "node:events";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import type { Guest } from "../android/guest.ts";
import type { Controller } from "../engines/emulator/controller.ts";
import type { RunningMachine } from "../engines/running-machine.ts";
import { finishesWithin, pollUntil } from "../host/deadline.ts";
import { requireGrowth } from "./device-machine.ts";
import type { Facts } from "./facts.ts";
import type { DeviceState } from "./protocol.ts";
import type { DeviceScreen } from "./screen.ts";
import { Supervisor, type Step, type SupervisorOptions } from "./supervisor.ts";

/** It is multiplied by the guest's patience. */
const EARLY_STOP_WAIT_MS = 20_000;
const STALLED_STOP_MS = 5000;

export interface DeviceOptions extends SupervisorOptions {
  name: string;
  hasKeptData: boolean;
}

type Ending = "failed" | "stopped cleanly" | "stopped by force";

/** The one device that a server owns. Each change settles when it is ready again, or suspended. */
export class Device extends Supervisor {
  readonly name: string;
  readonly manifest: Manifest;
  readonly screen: DeviceScreen;
  readonly #options: DeviceOptions;

  constructor(options: DeviceOptions) {
    super(options);
    this.#options = options;
    this.name = options.name;
    this.manifest = options.image.manifest;
    this.screen = options.screen;
  }

  get facts(): Facts {
    return this.machine.facts;
  }

  /** There from an engine's start to its end, whether or not Android is ready. Each has a new one. */
  get guest(): Guest {
    return this.#running.guest;
  }

  get readyGuest(): Guest {
    return this.#ready.guest;
  }

  /** Only a running emulator has one. */
  get controller(): Controller | undefined {
    const { engine } = this.machine.running ?? {};
    return engine?.child.running ? engine.controller : undefined;
  }

  /** Runs the device until it is given up or `stop` is signalled. The engine is gone afterwards. */
  async run(stop: AbortSignal): Promise<Ending> {
    const { machine } = this;
    const { hasKeptData } = this.#options;
    const end = AbortSignal.any([stop, this.givenUp.signal]);
    const ended = end.aborted ? Promise.resolve() : once(end, "abort");
    // Not a part of the step, which an early reset would skip.
    await machine.checkpoints.open(hasKeptData);
    // A failure shows in the condition.
    this.take("starting the engine", (signal) =>
      machine.start(hasKeptData ? "own disks" : "image", signal),
    ).catch(() => undefined);
    await ended;
    const { state } = this.condition;
    if (!this.givenUp.signal.aborted) this.condition = { state: "stopping" };
    await this.close();
    const { running } = machine;
    if (running?.engine.child.running)
      return (await this.#stop(running, state)) ? "stopped cleanly" : "stopped by force";
    await running?.engine.finish();
    return state === "failed" ? "failed" : "stopped cleanly";
  }

  /**
   * Works in any state. A new engine process starts from the image. `forget` drops the checkpoints.
   * `savable` gives it disks of its own even if it is disposable, until the next `forget`.
   */
  reset({ forget = false, savable = false } = {}): Promise<void> {
    return this.#replace("resetting", async (signal) => {
      if (forget) await this.machine.checkpoints.forgetAll();
      await this.machine.reset(savable || (this.machine.isSavable && !forget), signal);
    });
  }

  async rollback(checkpoint: string): Promise<void> {
    this.machine.checkpoints.require(checkpoint);
    await this.#replace("rolling back", (signal) => this.machine.start({ checkpoint }, signal));
  }

  async checkpoint(name: string): Promise<void> {
    const running = this.#savable;
    this.machine.checkpoints.requireRoomFor(name);
    const step: Step = (signal) => this.machine.checkpoint(running, name, signal);
    const progress = "saving a checkpoint";
    await (running.engine.proceed ? this.take(progress, step) : this.#replace(progress, step));
  }

  async suspend(): Promise<void> {
    if (this.condition.state === "suspended") return;
    const running = this.#savable;
    await this.#replace("suspending", (signal) => this.machine.suspend(running, signal));
  }

  async resume(): Promise<void> {
    if (this.condition.state === "ready") return;
    if (this.condition.state !== "suspended") throw this.#notReady();
    await this.take("resuming", (signal) => this.machine.resume(signal));
  }

  /** Android is powered off for it, and boots again. */
  async resize(diskMib: number): Promise<void> {
    const running = this.#ready;
    requireGrowth(running, diskMib);
    await this.#replace("resizing", (signal) => this.machine.resize(running, diskMib, signal));
  }

  #replace(progress: string, step: Step): Promise<void> {
    const done = this.take(progress, step);
    this.emit("replaced");
    return done;
  }

  get #running(): RunningMachine {
    const { running } = this.machine;
    if (running?.engine.child.running) return running;
    throw this.#notReady();
  }

  get #ready(): RunningMachine {
    if (this.condition.state === "ready") return this.#running;
    throw this.#notReady();
  }

  get #savable(): RunningMachine {
    const running = this.#ready;
    if (running.engine.saveObstacle) throw running.engine.saveObstacle;
    return running;
  }

  async #stop(running: RunningMachine, state: DeviceState): Promise<boolean> {
    const { guest, engine } = running;
    // Its disks are about to be discarded, and powering Android off takes a while.
    if (!this.#options.persistent && state !== "failed") return running.destroy().then(() => true);
    if (state === "starting") {
      // Only Android can unmount its disks, and early in a boot it cannot be asked to yet.
      this.#options.log("stopping: waiting for adb");
      const limit = EARLY_STOP_WAIT_MS * guest.patience;
      const answers = async (): Promise<boolean> => !engine.child.running || guest.answers();
      await finishesWithin(pollUntil(answers, limit), limit);
    }
    return running.stop(state === "failed" ? STALLED_STOP_MS : undefined);
  }

  #notReady(): Error {
    const { state } = this.condition;
    return new DroidkilnError(
      "DEVICE_NOT_READY",
      `The device is not ready: its state is "${state}".`,
      state === "suspended"
        ? "`resume` continues it."
        : "`droidkiln devices` and the viewer show its progress, or why it failed.",
    );
  }
}
