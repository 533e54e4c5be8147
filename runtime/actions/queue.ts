import { DroidkilnError } from "../../schemas/errors.ts";

const MOST_WAITING = 256;

/** Runs one piece of work at a time, in the order of asking. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  /** Work that is cancelled while it waits is never started. */
  run<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    if (this.#waiting >= MOST_WAITING) {
      const message = `${MOST_WAITING} actions are waiting for this device.`;
      return Promise.reject(
        new DroidkilnError("LIMIT_REACHED", message, "Wait for earlier actions to end."),
      );
    }
    this.#waiting++;
    const done = this.#last.then(() => {
      this.#waiting--;
      signal.throwIfAborted();
      return work();
    });
    this.#last = done.catch(() => undefined);
    return done;
  }

  /** Settles when all that was asked for so far has ended. */
  async drained(): Promise<void> {
    await this.#last;
  }
}
