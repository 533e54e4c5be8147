import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  DroidkilnError,
  formatReport,
  messageOf,
  reportOf,
  type ErrorReport,
} from "../../schemas/errors.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import type { RunningMachine } from "../engines/running-machine.ts";
import { untilAborted } from "../host/abort.ts";
import { DeviceMachine, type MachineOptions } from "./device-machine.ts";
import { keepEvidence } from "./evidence.ts";
import type { Condition } from "./protocol.ts";
import { PROBE_TIMEOUT_MS, untilTrouble } from "./watchdog.ts";

/** It is multiplied by the guest's patience. */
const SUPERVISED_RECOVERY_MS = 60_000;
/** With nobody to replace the device, giving up gains nothing. */
const UNSUPERVISED_RECOVERY_MS = 24 * 3600_000;
/** Failures count as a row unless the device was ready this long between them. */
const HEALTHY_MS = 30_000;
const LONGEST_BACKOFF_MS = 60_000;
const MOST_FAILURES_IN_A_ROW = 5;

export interface SupervisorOptions extends MachineOptions {
  /** Something restarts the server if it exits. */
  supervised: boolean;
  /** Replaces the device when it crashes or stalls, unless it is persistent. */
  heal?: boolean;
  log: (line: string) => void;
}

interface Events {
  /** The guest that was there is gone: by a reset, a rollback, a suspension, a reboot or a crash. */
  replaced: [];
  failure: [error: ErrorReport, logsFolder: string];
}

/** Brings the machine to ready, or ends its engine. Returns the error of a harmless failure. */
export type Step = (signal: AbortSignal) => Promise<unknown>;

/** Takes a device through one step at a time, and watches it in between. */
export class Supervisor extends EventEmitter<Events> {
  readonly machine: DeviceMachine;
  condition: Condition = { state: "starting", progress: "preparing the disks" };
  /** Aborted when the device has failed and the server should exit. */
  readonly givenUp = new AbortController();
  readonly #options: SupervisorOptions;
  readonly #heals: boolean;
  #current = new AbortController();
  #over: Promise<unknown> = Promise.resolve();
  #isClosed = false;
  #failuresInARow = 0;
  #readySince = Infinity;

  constructor(options: SupervisorOptions) {
    super();
    this.#options = options;
    this.#heals = options.heal === true && !options.persistent;
    this.machine = new DeviceMachine(options, (progress) => {
      const { state } = this.condition;
      if (state === "starting") this.condition = { state, progress };
      if (state !== "failed") options.log(progress);
    });
  }

  /** Cuts a boot or the watch short, lets a save finish, and then takes the step. */
  async take(progress: string, step: Step): Promise<void> {
    if (this.#isClosed) throw interrupted();
    this.#current.abort(interrupted());
    const { signal } = (this.#current = new AbortController());
    this.#begin(progress);
    const arrived = this.#over.then(async () => {
      signal.throwIfAborted();
      const harmless = await step(signal);
      signal.throwIfAborted();
      this.#become(this.machine.isSuspended ? "suspended" : "ready");
      return harmless as Error | undefined;
    });
    this.#over = arrived
      .then(() => this.#watch(signal))
      .catch((error: unknown) => (signal.aborted ? undefined : this.#recover(error, signal)));
    const harmless = await arrived;
    if (harmless) throw harmless;
  }

  /** Takes no further step. The engine, if one runs, is then the caller's. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#current.abort(interrupted());
    await this.#over;
  }

  #begin(progress: string): void {
    this.condition = { state: "starting", progress };
    this.#options.log(progress);
  }

  #become(state: "ready" | "suspended"): void {
    this.condition = { state };
    this.#readySince = Math.min(this.#readySince, performance.now());
    this.#options.log(state);
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { running } = this.machine;
    if (!running || this.condition.state === "suspended") return;
    for (;;) {
      const trouble = await untilAborted(
        running.whileAlive(untilTrouble(running.guest, signal)),
        signal,
      );
      if (trouble === "stalled") await this.#awaitRecovery(running, signal);
      else {
        this.#begin("Android or its adbd is restarting");
        this.emit("replaced");
        await untilAborted(running.waitUntilReady(this.#options.bootTimeoutMs), signal);
      }
      this.#become("ready");
    }
  }

  async #awaitRecovery(running: RunningMachine, signal: AbortSignal): Promise<void> {
    const { patience } = running.guest;
    const stalled = new DroidkilnError(
      "GUEST_STALLED",
      `Android has not answered for ${formatDuration(PROBE_TIMEOUT_MS * patience)} or more, though its engine runs.`,
      "It may recover if the host is only overloaded. Otherwise reset the device, or stop it and start it again.",
    );
    if (this.#heals) throw stalled;
    this.#fail(stalled);
    await this.#record(stalled);
    const { supervised } = this.#options;
    const limit = supervised ? SUPERVISED_RECOVERY_MS * patience : UNSUPERVISED_RECOVERY_MS;
    await untilAborted(running.waitUntilReady(limit), signal).catch((error: unknown) => {
      throw running.engine.child.running ? stalled : error;
    });
  }

  async #recover(error: unknown, signal: AbortSignal): Promise<void> {
    const { log, supervised } = this.#options;
    const { running } = this.machine;
    if (this.condition.state === "ready") this.#begin("keeping the evidence of a failure");
    await this.#record(error);
    await (this.#heals ? running?.destroy() : running?.kill())?.catch((cause: unknown) =>
      log(messageOf(cause)),
    );
    this.emit("replaced");
    if (signal.aborted) return;
    this.#fail(error);
    if (performance.now() - this.#readySince > HEALTHY_MS) this.#failuresInARow = 0;
    this.#readySince = Infinity;
    const earlier = this.#failuresInARow++;
    if (supervised && (!this.#heals || earlier + 1 >= MOST_FAILURES_IN_A_ROW)) this.givenUp.abort();
    else if (this.#heals)
      this.#replaceAfter(Math.min(1000 * (2 ** earlier - 1), LONGEST_BACKOFF_MS), signal);
  }

  #replaceAfter(backoffMs: number, signal: AbortSignal): void {
    const replace = (): Promise<void> =>
      this.take("replacing the failed device", (next) => this.machine.start("image", next));
    // A replacement that fails comes back to `#recover`.
    sleep(backoffMs, undefined, { signal })
      .then(replace)
      .catch(() => undefined);
  }

  async #record(error: unknown): Promise<void> {
    const { state, log } = this.#options;
    const folder = await keepEvidence(state, this.machine.running, log);
    this.emit("failure", reportOf(error), folder);
  }

  #fail(cause: unknown): void {
    const error = reportOf(cause);
    this.condition = { state: "failed", error };
    this.#options.log(`failed\n${formatReport(error)}`);
  }
}

function interrupted(): DroidkilnError {
  return new DroidkilnError(
    "INTERRUPTED",
    "The device was stopped, reset or rolled back meanwhile.",
    "`droidkiln devices` shows its state.",
  );
}
