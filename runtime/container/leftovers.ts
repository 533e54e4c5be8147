// A client that is killed between creating a container and starting it leaves one that `--rm` never removes.
import { randomBytes } from "node:crypto";
import { docker, dockerLines } from "./docker.ts";

/** Not a label, which a commit would hand on to the users' own containers. */
const PREFIX = "droidkiln-builder-";

export const START_TIMEOUT_MS = 120_000;

/** For a container that ends with the command that made it. It tells when that was. */
export function passingName(now = Date.now()): string {
  return `${PREFIX}${now.toString(36)}-${randomBytes(4).toString("hex")}`;
}

/** Removes those that nobody can still be about to start. */
export async function removeNeverStarted(): Promise<void> {
  const filters = [`--filter=name=^${PREFIX}`, "--filter=status=created"];
  const names = await dockerLines(["ps", "--all", ...filters, "--format={{.Names}}"]);
  const madeAt = (name: string): number => Number.parseInt(name.slice(PREFIX.length), 36);
  const old = names.filter((name) => Date.now() - madeAt(name) > START_TIMEOUT_MS);
  // Another build may be removing them too.
  if (old.length > 0) await docker(["rm", "--", ...old]).catch(() => undefined);
}
