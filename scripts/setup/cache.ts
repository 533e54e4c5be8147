import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** Tools live outside the checkout and outside DROIDKILN_HOME: they can always be fetched again. */
export function cachePath(...parts: string[]): string {
  // The XDG specification says to ignore an empty or relative value.
  const chosen = process.env.XDG_CACHE_HOME ?? "";
  return join(isAbsolute(chosen) ? chosen : join(homedir(), ".cache"), "droidkiln", ...parts);
}
