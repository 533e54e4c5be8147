import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import pLimit from "p-limit";
import { codeOf } from "../../schemas/errors.ts";
import type { SourceLocation, SourceLocations } from "../../schemas/stages.ts";
import { succeeds, TRANSFER_TIMEOUT_MS, type Exec } from "./exec.ts";

/** sshd allows ten sessions on a connection by default. */
const inTurn = pLimit(6);

async function copy(exec: Exec, file: string, to: string): Promise<void> {
  const options = { stdin: { file }, timeoutMs: TRANSFER_TIMEOUT_MS };
  try {
    // A full disk is told by its English words.
    await inTurn(() => exec(["env", "LC_ALL=C", "dd", "bs=1M", `of=${to}`], options));
  } catch (error) {
    // The part that arrived would keep that disk full.
    if (codeOf(error) === "HOST_COMMAND_FAILED") await inTurn(() => exec(["rm", "-f", to]));
    throw error;
  }
}

/** Whole or not at all. A file that is there is skipped. `mode` is for the two folders above it. */
export async function putFile(exec: Exec, from: string, to: string, mode: string): Promise<void> {
  if (await succeeds(exec(["test", "-e", to]))) return;
  const [draft, folder] = [`${to}.${randomUUID()}`, posix.dirname(to)];
  await exec(["mkdir", "-p", "-m", mode, posix.dirname(folder), folder]);
  await copy(exec, from, draft);
  await exec(["mv", draft, to]);
}

/** The stage checks each file against its SHA-256, and removes the folder. */
export async function sendSources(
  exec: Exec,
  sources: SourceLocations,
  folder: string,
): Promise<SourceLocations> {
  if (!Object.values(sources).some((source) => "path" in source)) return sources;
  await inTurn(() => exec(["mkdir", "-p", folder]));
  const sent = Object.entries(sources).map(async ([sha256, source]) => {
    if (!("path" in source)) return [sha256, source] as const;
    const path = `${folder}/${sha256}`;
    await copy(exec, source.path, path);
    return [sha256, { ...source, path }] as const;
  });
  return Object.fromEntries<SourceLocation>(await Promise.all(sent));
}
