import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** A path in the source tree. Only for scripts that run from it: dist/ lies at another depth. */
export function checkoutPath(...parts: string[]): string {
  return join(fileURLToPath(new URL("../..", import.meta.url)), ...parts);
}

/** The command that runs one of the checkout's TypeScript files, from any folder. */
export function scriptCommand(path: string): string[] {
  return [process.execPath, "--import", import.meta.resolve("tsx"), checkoutPath(path)];
}
