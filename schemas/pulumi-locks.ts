// The locks of Pulumi's file backend, as in its pkg/backend/diy/lock.go. None ever expires.
import { readdirSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";

export function lockFolderOf(backendFolder: string, project: string, stack: string): string {
  return join(backendFolder, ".pulumi", "locks", "organization", project, stack);
}

/** The stack's lock, if a process of this machine holds it. */
export function localLockIn(folder: string): { file: string; pid: number } | undefined {
  try {
    const [name = ""] = readdirSync(folder).filter((entry) => entry.endsWith(".json"));
    const file = join(folder, name);
    const holder = JSON.parse(readFileSync(file, "utf8")) as { pid: number; hostname: string };
    return holder.hostname === hostname() ? { file, pid: holder.pid } : undefined;
  } catch {
    return undefined;
  }
}
