import { join } from "node:path";

/** A path in the installed package. This file and every bundle in dist/ lie one folder below it. */
export function packagePath(...parts: string[]): string {
  return join(import.meta.dirname, "..", ...parts);
}
