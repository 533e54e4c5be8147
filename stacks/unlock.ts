import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as pulumi from "@pulumi/pulumi";
import { pulumiAbove } from "../schemas/processes.ts";
import { localLockIn, lockFolderOf } from "../schemas/pulumi-locks.ts";
import { backendUrl } from "./providers/backend.ts";

/** A shell, because a second Node would slow every `pulumi up`. A zombie has no `exe`. */
const WATCH = 'while test -e "/proc/$0/exe"; do sleep 0.2; done; rm -f -- "$1" "$1.attrs"';

let isWatched = false;

/** What `pulumi login` chose. */
function currentLogin(): string | undefined {
  const { PULUMI_CREDENTIALS_PATH, PULUMI_HOME } = process.env;
  const folder = PULUMI_CREDENTIALS_PATH || PULUMI_HOME || join(homedir(), ".pulumi");
  const text = readFileSync(join(folder, "credentials.json"), "utf8");
  return (JSON.parse(text) as { current?: string }).current;
}

function backendFolder(): string | undefined {
  try {
    const url = backendUrl(currentLogin) ?? "";
    return fileURLToPath(url.replace(/^file:\/\/~/, () => `file://${encodeURI(homedir())}`));
  } catch {
    // It is no file backend.
    return undefined;
  }
}

/**
 * Pulumi refuses a locked stack before it runs any of a program, so the next run cannot clear the
 * lock of a killed one. This run therefore leaves a watcher, outside its own process tree, which
 * removes this Pulumi's lock once it has ended. The file's name is never used again.
 */
export function unlockIfKilled(): void {
  if (isWatched) return;
  isWatched = true;
  const folder = backendFolder();
  const lock = folder && localLockIn(lockFolderOf(folder, pulumi.getProject(), pulumi.getStack()));
  if (!lock || lock.pid !== pulumiAbove()) return;
  const words = ["--fork", "sh", "-c", WATCH, String(lock.pid), lock.file];
  spawn("setsid", words, { stdio: "ignore", cwd: "/", env: { PATH: process.env.PATH } })
    .on("error", () => undefined)
    .unref();
}
