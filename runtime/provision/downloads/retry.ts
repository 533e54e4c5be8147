import pRetry from "p-retry";
import { TransientError } from "./source.ts";

export interface Patience {
  /** How long a server may send nothing. */
  stallMs: number;
  /** Attempts after the first that may fail without getting any further. */
  retries: number;
  /** The first pause, which then doubles. */
  backoffMs: number;
}

export const defaultPatience: Patience = { stallMs: 60_000, retries: 5, backoffMs: 500 };

export interface RetryOptions {
  signal?: AbortSignal;
  /** An attempt that got further than all before it is free. */
  gotFurther?: () => boolean;
}

export function withRetries<T>(
  { retries, backoffMs }: Patience,
  attempt: () => Promise<T>,
  { signal, gotFurther }: RetryOptions = {},
): Promise<T> {
  return pRetry(attempt, {
    retries,
    signal,
    minTimeout: backoffMs,
    randomize: true,
    shouldRetry: ({ error }) => error instanceof TransientError,
    shouldConsumeRetry: ({ error }) => !(error instanceof TransientError && gotFurther?.()),
  });
}
