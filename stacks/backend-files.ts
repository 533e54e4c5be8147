// The files of Pulumi's file backend, as in its pkg/backend/diy/.
import { readdirSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";

/** A stack on a file backend. */
export interface FileStack {
  backend: string;
  project: string;
  stack: string;
}

/** None ever expires. */
export interface StackLock {
  file: string;
  /** Its holder, if that is a process of this machine. */
  localPid?: number;
}

export function stateFileOf({ backend, project, stack }: FileStack): string {
  return join(backend, ".pulumi", "stacks", project, `${stack}.json`);
}

export function historyFolderOf({ backend, project, stack }: FileStack): string {
  return join(backend, ".pulumi", "history", project, stack);
}

export function lockFolderOf({ backend, project, stack }: FileStack): string {
  return join(backend, ".pulumi", "locks", "organization", project, stack);
}

/** Pulumi writes it in place, and cannot read the file itself if this was left empty. */
export const metadataFileOf = (file: string): string => `${file}.attrs`;

export function locksOf(stack: FileStack): StackLock[] {
  const folder = lockFolderOf(stack);
  const read = (file: string): StackLock => {
    try {
      const holder = JSON.parse(readFileSync(file, "utf8")) as { pid: number; hostname: string };
      return { file, localPid: holder.hostname === hostname() ? holder.pid : undefined };
    } catch {
      return { file };
    }
  };
  try {
    const names = readdirSync(folder).filter((name) => !name.endsWith(".attrs"));
    return names.map((name) => read(join(folder, name)));
  } catch {
    return [];
  }
}
