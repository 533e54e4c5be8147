import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import type { AgentEndpoint } from "../server/client.ts";
import { changeLease, leaseStatus } from "./calls.ts";
import type { Passage } from "./passage.ts";

/** Often enough that a holder soon hears of a lost device. */
const LONGEST_PAUSE_MS = 5000;
const RESTART_MS = 15_000;

const isUnreachable = ({ error }: { error: unknown }): boolean =>
  codeOf(error) === "DEVICE_UNREACHABLE";

const lost = (cause: string): Error =>
  new DroidkilnError("LEASE_LOST", cause, "Acquire a device again. What was on this one is gone.");

/** One holder's right to one device. */
export class Lease {
  /** The device's name. */
  readonly device: string;
  /** The device's server, with a token that works only while the lease lasts. */
  readonly endpoint: Required<AgentEndpoint>;
  readonly passage: Passage;
  readonly #over = new AbortController();

  constructor(device: string, passage: Passage, token: string) {
    this.device = device;
    this.passage = passage;
    this.endpoint = passage.endpoint(token);
  }

  /** Aborted once the lease is known to be over. Its reason says why. */
  get signal(): AbortSignal {
    return this.#over.signal;
  }

  async renew(): Promise<void> {
    await this.#ask(() => changeLease(this.endpoint, "renew"));
  }

  /** Throws only if the lease is known to be over. A server that has died gets time to come back and say so. */
  async check(): Promise<void> {
    await pRetry(() => this.#ask(() => leaseStatus(this.endpoint)), {
      ...{ retries: Infinity, minTimeout: 100, maxTimeout: 1000, maxRetryTime: RESTART_MS },
      shouldRetry: isUnreachable,
    }).catch(() => undefined);
    this.signal.throwIfAborted();
  }

  /** Renews until the lease is over. It keeps no process alive. */
  async keepRenewed(ttlMs: number): Promise<void> {
    const pause = Math.min(ttlMs / 4, LONGEST_PAUSE_MS);
    for (let renewed = performance.now(); !this.signal.aborted;) {
      try {
        await sleep(pause, undefined, { ref: false, signal: this.signal });
        await this.renew();
        renewed = performance.now();
      } catch (error) {
        if (performance.now() - renewed > ttlMs)
          this.#over.abort(lost(`The lease of ${this.device} has expired. ${messageOf(error)}`));
      }
    }
  }

  /** Never fails: a lease that cannot be given back expires. */
  async release(): Promise<void> {
    const isHeld = !this.signal.aborted;
    this.#over.abort(lost(`The lease of ${this.device} was released.`));
    if (isHeld) {
      await pRetry(() => changeLease(this.endpoint, "release"), {
        ...{ retries: 2, minTimeout: 100 },
        shouldRetry: isUnreachable,
      }).catch(() => undefined);
    }
    this.endpoint.agent.destroy();
  }

  async #ask(call: () => Promise<unknown>): Promise<void> {
    this.signal.throwIfAborted();
    await call().catch((error: unknown) => {
      if (codeOf(error) === "LEASE_LOST") this.#over.abort(error);
      throw error;
    });
  }
}
