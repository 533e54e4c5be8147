import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { run } from "../../runtime/host/run.ts";
import { cachePath } from "../../scripts/setup/cache.ts";
import { findProgram } from "../../scripts/setup/find-program.ts";
import { say } from "../../scripts/setup/terminal.ts";

const prefix = cachePath("newest-node");

export const hasNewestNode = () => existsSync(join(prefix, "bin/node"));

/** Makes `node` and `npm` the newest ones. */
export const newestNodeEnvironment = () => ({
  PATH: [join(prefix, "bin"), process.env.PATH].join(delimiter),
});

/** Installs conda-forge's newest Node, or updates the one that was the newest. */
export async function installNewestNode(): Promise<void> {
  if (!findProgram("micromamba"))
    return say("The newest Node cannot be fetched: that needs micromamba on PATH.");
  say("Getting the newest Node from conda-forge.");
  const verb = hasNewestNode() ? "update" : "create";
  await run("micromamba", [verb, "-y", "-p", prefix, "-c", "conda-forge", "nodejs"], {
    timeoutMs: 1_800_000,
  });
}
