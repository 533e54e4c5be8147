import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { type Machine, ROOT, SHELL, SYSTEM } from "./machine.ts";

export function readText(machine: Machine, path: string): string | undefined {
  const file = machine.path(path);
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

export function readState<T>(machine: Machine, path: string): T | undefined {
  const text = readText(machine, path);
  return text ? (JSON.parse(text) as T) : undefined;
}

/** Like AtomicFile: the new content is on disk, whole, when this returns. */
export function writeState(machine: Machine, path: string, state: unknown): void {
  const file = machine.path(path);
  writeFileSync(`${file}.new`, JSON.stringify(state), { mode: 0o600 });
  renameSync(`${file}.new`, file);
  machine.fsync(path);
}

/** Modes and owners are init.rc's, but for /data/media, which here has no sdcardfs over it. */
const dataFolders: [string, number, number, number?][] = [
  ["", 0o771, SYSTEM],
  ["app", 0o771, SYSTEM],
  ["data", 0o771, SYSTEM],
  ["local", 0o751, ROOT],
  ["local/tmp", 0o771, SHELL],
  ["misc", 0o1771, SYSTEM],
  ["misc/adb", 0o2750, SYSTEM, SHELL],
  ["misc/user", 0o771, ROOT],
  ["misc/user/0", 0o750, SYSTEM],
  ["property", 0o700, ROOT],
  ["system", 0o775, SYSTEM],
  ["media", 0o771, SYSTEM],
  ...["", "/DCIM", "/Download", "/Movies", "/Music", "/Pictures"].map(
    (folder): [string, number, number] => [`media/0${folder}`, 0o771, SHELL],
  ),
];

export function prepareData(machine: Machine): void {
  for (const [path, mode, uid, gid = uid] of dataFolders) {
    machine.makeFolder(`/data/${path}`, mode, uid, gid);
  }
}
