import { mkdtemp, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import own from "../../package.json" with { type: "json" };
import { remove } from "../../runtime/host/files.ts";
import { run } from "../../runtime/host/run.ts";
import { hasNewestNode, newestNodeEnvironment } from "./newest-node.ts";

async function install(files: Record<string, string | Buffer>, env = {}): Promise<void> {
  const cwd = await mkdtemp(join(tmpdir(), "droidkiln-npm-"));
  try {
    for (const [name, content] of Object.entries(files)) await writeFile(join(cwd, name), content);
    const flags = ["--ignore-scripts", "--no-audit", "--no-fund"];
    await run("npm", ["install", ...flags], {
      cwd,
      env: { ...process.env, ...env },
      timeoutMs: 600_000,
    });
  } finally {
    await remove(cwd);
  }
}

/** Installs what a user's project and a git install would, so that the tests can, with no network. */
export async function fillNpmCache(): Promise<void> {
  const projectWith = (pulumi: string) => ({
    "package.json": JSON.stringify({
      dependencies: { ...own.dependencies, "@pulumi/pulumi": pulumi },
    }),
  });
  await install(projectWith(own.peerDependencies["@pulumi/pulumi"]));
  if (hasNewestNode()) await install(projectWith("latest"), newestNodeEnvironment());
  await install({
    "package.json": JSON.stringify(own),
    "package-lock.json": await readFile("package-lock.json"),
  });
}
