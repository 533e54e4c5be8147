import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import own from "../../package.json" with { type: "json" };
import { remove } from "../../runtime/host/files.ts";
import { run } from "../../runtime/host/run.ts";

/** Installs what a user's project would, so that the tests, which have no network, can do it again. */
export async function fillNpmCache(): Promise<void> {
  const cwd = await mkdtemp(join(tmpdir(), "droidkiln-npm-"));
  try {
    const pulumi = own.peerDependencies["@pulumi/pulumi"];
    const dependencies = { ...own.dependencies, "@pulumi/pulumi": pulumi };
    await writeFile(join(cwd, "package.json"), JSON.stringify({ dependencies }));
    const flags = ["--ignore-scripts", "--no-audit", "--no-fund"];
    await run("npm", ["install", ...flags], { cwd, timeoutMs: 600_000 });
  } finally {
    await remove(cwd);
  }
}
