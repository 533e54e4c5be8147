// Records the command line of a program and of all that it starts, however short-lived or detached.
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shlex";
import { scratchFolder, writeFiles } from "./project.ts";

/** `programs` maps a name to its file. With `PATH`, each name runs under strace. */
export function traced(programs: Record<string, string>) {
  const [bin, records] = [scratchFolder(), scratchFolder()];
  const strace = "strace -D -f --seccomp-bpf -qq -e trace=execve -e signal=none -s 1000000";
  for (const [name, file] of Object.entries(programs)) {
    // strace stays for as long as any daemon does, so it must not hold the caller's stderr.
    const command = name === "sshd" ? '"$@"' : `sh -c 'exec "$@" 2>&1' sh "$@"`;
    const script = `#!/bin/sh\nset -- ${quote(file)} "$@"\nexec ${strace} -o ${quote(records)}/$$ ${command} 2>/dev/null\n`;
    chmodSync(join(writeFiles(bin, { [name]: script }), name), 0o755);
  }
  const text = () =>
    readdirSync(records)
      .map((name) => readFileSync(join(records, name), "utf8"))
      .join("");
  return { PATH: `${bin}:${process.env.PATH}`, text };
}
