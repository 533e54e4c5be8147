import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The folder that holds all of droidkiln's state on this host. */
export function homeFolder(): string {
  return resolve(process.env.DROIDKILN_HOME || join(homedir(), ".droidkiln"));
}
