import { spawn } from "node:child_process";
import * as pulumi from "@pulumi/pulumi";
import { pulumiAbove } from "../schemas/processes.ts";
import { locksOf, metadataFileOf, stateFileOf } from "./backend-files.ts";
import { backendFolder } from "./backend-url.ts";
import { projectRoot } from "./project-root.ts";

/** A shell, because a second Node would slow every `pulumi up`. A zombie has no `exe`. */
const WATCH = [
  'while test -e "/proc/$0/exe"; do sleep 0.2; done',
  'test -e "$1" || exit',
  'test -s "$3" || rm -f -- "$3"',
  'rm -f -- "$1" "$2"',
].join("; ");

let isWatched = false;

/**
 * Pulumi refuses a locked stack before it runs any of a program, so the next run cannot clear the
 * lock of a killed one. This run therefore leaves a watcher, outside its own process tree. If this
 * Pulumi ends with its lock in place, the watcher removes the state's metadata if that was cut off,
 * and then the lock, whose name is never used again. Call it before anything slow.
 */
export function unlockIfKilled(): void {
  if (isWatched) return;
  isWatched = true;
  const [backend, pid] = [backendFolder(projectRoot()), pulumiAbove()];
  if (!backend || !pid) return;
  const stack = { backend, project: pulumi.getProject(), stack: pulumi.getStack() };
  const lock = locksOf(stack).find(({ localPid }) => localPid === pid);
  if (!lock) return;
  const files = [lock.file, metadataFileOf(lock.file), metadataFileOf(stateFileOf(stack))];
  const words = ["--fork", "sh", "-c", WATCH, String(pid), ...files];
  spawn("setsid", words, { stdio: "ignore", cwd: "/", env: { PATH: process.env.PATH } })
    .on("error", () => undefined)
    .unref();
}
