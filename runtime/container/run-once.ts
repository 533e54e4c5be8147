import { docker } from "./docker.ts";
import { passingName } from "./leftovers.ts";
import { UNPRIVILEGED } from "./workbench.ts";

/** Runs one command in an unprivileged container with no network, and returns its output. */
export function runOnce(
  image: string,
  [program = "", ...args]: string[],
  flags: string[] = [],
  stdin?: string,
): Promise<string> {
  return docker(
    [
      ...["run", "--rm", "--interactive", "--pull=never", "--no-healthcheck", "--network=none"],
      ...[`--name=${passingName()}`, `--entrypoint=${program}`, ...UNPRIVILEGED, ...flags],
      ...[image, ...args],
    ],
    { stdin },
  );
}
