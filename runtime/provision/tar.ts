import { lstat, realpath } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../host/run.ts";
import { filesIn } from "./store/contents.ts";

const TIMEOUT_MS = 2 * 3600_000;

/** --force-local, or tar would take a name with a colon for a remote host. zstd checksums the content. */
async function tar(file: string, folder: string, args: string[]): Promise<void> {
  const common = [
    "--force-local",
    "--blocking-factor=2048",
    "--use-compress-program=zstd -T0",
    `--file=${file}`,
    `--directory=${folder}`,
  ];
  await run("tar", [...common, ...args], { timeoutMs: TIMEOUT_MS });
}

/** `members` are tar's own arguments. */
export function createArchive(file: string, folder: string, members = ["."]): Promise<void> {
  const anonymous = ["--owner=0", "--group=0", "--numeric-owner"];
  return tar(file, folder, ["--create", "--sparse", "--sort=name", ...anonymous, ...members]);
}

export function extractArchive(file: string, folder: string): Promise<void> {
  return tar(file, folder, ["--extract", "--no-same-owner", "--no-same-permissions"]);
}

/** A link that leaves the folder could hand a file of this host to the guest. */
export async function strayEntry(folder: string): Promise<string | undefined> {
  const root = await realpath(folder);
  for (const name of await filesIn(root)) {
    const stats = await lstat(join(root, name));
    const leadsInside =
      stats.isSymbolicLink() &&
      (await realpath(join(root, name)).catch(() => "")).startsWith(`${root}/`);
    if (!stats.isFile() && !leadsInside) return name;
  }
  return undefined;
}
