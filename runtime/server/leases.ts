import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { LONGEST_WAIT_MS, type LeaseStatus } from "../fleet/protocol.ts";
import { finishesWithin } from "../host/deadline.ts";
import { leaseLost } from "./access.ts";
import type { Condition } from "./protocol.ts";

/** Whoever drains asks again and again, so a rollout that dies leaves no device closed. */
const DRAIN_MS = 30_000;
const WATCH_EVERY_MS = 20;
const RESET_RETRIES = { retries: 2, minTimeout: 200 };
const CALLS_END_MS = 500;
const LAST_CALLS_END_MS = 60_000;

const causes = {
  released: "it was released",
  expired: "it was not renewed in time",
  failed: "the device stalled or crashed, and was replaced",
};
export type LeaseEnding = keyof typeof causes;

export type LeaseEvent =
  | { event: "lease_granted"; holder: string }
  | { event: "lease_ended"; holder: string; ending: LeaseEnding; seconds: number }
  | { event: "reset"; seconds: number };

export interface LeasesOptions {
  condition: () => Condition;
  /** Resolves once the device is ready, with nothing left of its holder. */
  reset: () => Promise<unknown>;
  /** The device cannot be made clean, so its server must be replaced. */
  giveUp: (cause: string) => void;
  tell: (event: LeaseEvent) => void;
}

interface Lease {
  holder: string;
  ttlMs: number;
  since: number;
  renewed: number;
  timer: NodeJS.Timeout;
  over: AbortController;
}

const secondsSince = (time: number): number => Math.round(performance.now() - time) / 1000;

/**
 * Who holds one device. Each change is made in one turn of the event loop, so it is atomic. Nothing
 * is stored: a server that starts makes a new device, and knows no holder.
 */
export class Leases {
  readonly #options: LeasesOptions;
  readonly #calls = new Set<Promise<unknown>>();
  #lease: Lease | undefined;
  #isClean = true;
  #isTouched = false;
  #drainsUntil = 0;
  #waiting: Promise<void> | undefined;

  constructor(options: LeasesOptions) {
    this.#options = options;
  }

  get status(): Omit<LeaseStatus, "image"> {
    if (this.#lease) {
      const { holder, since, renewed, ttlMs } = this.#lease;
      const expiresInSeconds = Math.round(ttlMs / 1000 - secondsSince(renewed));
      const heldSeconds = Math.round(secondsSince(since));
      return { state: "held", holder, heldSeconds, expiresInSeconds };
    }
    if (!this.#isClean) return { state: "resetting" };
    const { state } = this.#options.condition();
    if (state !== "ready") return { state };
    return { state: performance.now() < this.#drainsUntil ? "draining" : "free" };
  }

  /** Resolves when the device is free, or after a while. All who wait share one watch. */
  untilFree(): Promise<void> {
    const watch = async (): Promise<void> => {
      const deadline = performance.now() + LONGEST_WAIT_MS;
      while (this.status.state !== "free" && performance.now() < deadline)
        await sleep(WATCH_EVERY_MS, undefined, { ref: false });
    };
    return (this.#waiting ??= watch().finally(() => (this.#waiting = undefined)));
  }

  /** Returns the signal that ends with the lease. */
  acquire(holder: string, ttlMs: number): AbortSignal {
    if (this.#isTouched && this.status.state === "free") this.#beginCleaning();
    const { state } = this.status;
    if (state !== "free") {
      const hint = "Ask another device, or again in a moment.";
      throw new DroidkilnError("DEVICE_BUSY", `The device is ${state}.`, hint);
    }
    const [now, over] = [performance.now(), new AbortController()];
    // Each of the holder's connections listens.
    setMaxListeners(0, over.signal);
    const timer = setTimeout(() => this.end("expired"), ttlMs).unref();
    this.#lease = { holder, ttlMs, since: now, renewed: now, timer, over };
    this.#options.tell({ event: "lease_granted", holder });
    return over.signal;
  }

  renew(): void {
    if (!this.#lease) throw leaseLost();
    this.#lease.renewed = performance.now();
    this.#lease.timer.refresh();
  }

  /** Gives no new lease for a while. */
  drain(): void {
    this.#drainsUntil = performance.now() + DRAIN_MS;
  }

  /** The device's owner has used it. That lasts until someone asks for a lease. */
  touch(): void {
    this.#isTouched = true;
  }

  /** A call of the holder's. The next holder waits until it is over. */
  track<T>(call: Promise<T>): Promise<T> {
    const forget = (): boolean => this.#calls.delete(call);
    this.#calls.add(call);
    call.then(forget, forget);
    return call;
  }

  end(ending: LeaseEnding): void {
    if (!this.#lease) return;
    const { holder, since, timer, over } = this.#lease;
    this.#lease = undefined;
    clearTimeout(timer);
    over.abort(leaseLost(causes[ending]));
    this.#options.tell({ event: "lease_ended", holder, ending, seconds: secondsSince(since) });
    this.#beginCleaning();
  }

  #beginCleaning(): void {
    this.#isClean = false;
    this.#clean().catch((error: unknown) => this.#options.giveUp(messageOf(error)));
  }

  async #clean(): Promise<void> {
    const start = performance.now();
    // A guest may crash in the middle of one.
    const reset = (): Promise<unknown> => pRetry(this.#options.reset, RESET_RETRIES);
    const callsOver = Promise.allSettled(this.#calls);
    if (!(await finishesWithin(callsOver, CALLS_END_MS))) {
      // This takes their guest away. They may yet touch the next, so that one is not handed out.
      await reset();
      if (!(await finishesWithin(callsOver, LAST_CALLS_END_MS)))
        throw new Error("a call of its last holder does not end");
    }
    await reset();
    [this.#isClean, this.#isTouched] = [true, false];
    this.#options.tell({ event: "reset", seconds: secondsSince(start) });
  }
}
