import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { MARK_VARIABLE } from "../engines/emulator/processes.ts";

const PROGRAMS = /^(emulator(64)?(-.*)?|qemu-system-.*|adb|netsimd|crashpad_handler)$/;

/** Every process of an emulator or of adb, whoever started it, as `PID (NAME)`. */
export async function androidProcesses(proc = "/proc"): Promise<string[]> {
  const found: string[] = [];
  for (const pid of (await readdir(proc)).filter((name) => /^\d+$/.test(name))) {
    // A process that has ended has neither.
    const words = async (file: string): Promise<string[]> =>
      (await readFile(join(proc, pid, file), "latin1").catch(() => "")).split("\0");
    const name = basename((await words("cmdline"))[0] ?? "");
    const marked = (await words("environ")).some((entry) => entry.startsWith(`${MARK_VARIABLE}=`));
    if (marked || PROGRAMS.test(name)) found.push(`${pid} (${name})`);
  }
  return found;
}
