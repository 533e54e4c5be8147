import { Freestyle, FreestyleApiError } from "freestyle";
import { DroidkilnError, messageOf } from "../../../schemas/errors.ts";

const DEADLINE_MS = 30 * 60_000;

/** A slug has no hyphen beside another or at its end. Our names stay unique, as they hold a hash. */
export const slugOf = (name: string): string => name.replace(/-+/g, "-").replace(/-$/, "");

export function unlessMissing(error: unknown): undefined {
  if (error instanceof FreestyleApiError && error.status === 404) return undefined;
  throw error;
}

export function requireApiKey(): string {
  const key = process.env.FREESTYLE_API_KEY;
  if (key) return key;
  throw new DroidkilnError(
    "CREDENTIALS_MISSING",
    "FREESTYLE_API_KEY is not set.",
    "Make an API key in Freestyle's dashboard, and export it.",
  );
}

/** `what` completes "Freestyle could not …". */
export async function withApi<T>(what: string, work: (api: Freestyle) => Promise<T>): Promise<T> {
  // The SDK would poll a slow call for ever.
  const deadline = AbortSignal.timeout(DEADLINE_MS);
  const api = new Freestyle({
    apiKey: requireApiKey(),
    // The variable that Freestyle's own command line reads.
    baseUrl: process.env.FREESTYLE_PROXY,
    fetch: (url, init) =>
      fetch(url, { ...init, signal: AbortSignal.any([deadline, init?.signal ?? deadline]) }),
  });
  try {
    return await work(api);
  } catch (error) {
    if (error instanceof DroidkilnError) throw error;
    const isRefused = error instanceof FreestyleApiError && error.status === 401;
    throw new DroidkilnError(
      isRefused ? "CREDENTIALS_REFUSED" : "FREESTYLE_FAILED",
      `Freestyle could not ${what}: ${messageOf(error)}`,
      isRefused ? "Check FREESTYLE_API_KEY." : "Check your plan's limits, and try again.",
    );
  }
}
