import { execFile } from "node:child_process";
import { codeOf, DroidkilnError } from "../../schemas/errors.ts";

export interface RunOptions {
  /** @default 60_000 */
  timeoutMs?: number;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

export function missingProgram(program: string): DroidkilnError {
  return new DroidkilnError(
    "PROGRAM_MISSING",
    `${program} is not installed, or not on PATH.`,
    "`droidkiln doctor` names the package to install.",
  );
}

/** Runs a program with no shell and returns its output. */
export function run(program: string, args: string[], options: RunOptions = {}): Promise<string> {
  const { timeoutMs = 60_000, cwd, env = process.env } = options;
  // Debian keeps mke2fs and its kin off an ordinary user's PATH.
  const PATH = `${env.PATH ?? ""}:/usr/sbin:/sbin`;
  // A failure, such as a full disk, is told by its English words.
  const settings = {
    cwd,
    env: { ...env, PATH, LANGUAGE: "C" },
    timeout: timeoutMs,
    maxBuffer: 2 ** 26,
  };
  return new Promise((resolve, reject) => {
    execFile(program, args, { ...settings, killSignal: "SIGKILL" }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      if (codeOf(error) === "ENOENT") return reject(missingProgram(program));
      const cause = error.killed
        ? `did not finish in ${timeoutMs / 1000} s`
        : `failed: ${(stderr || stdout).trim().slice(-2000) || String(error.signal ?? error.code)}`;
      const hint = "`droidkiln doctor` checks this machine's programs and disk space.";
      reject(new DroidkilnError("PROGRAM_FAILED", `${program} ${cause}`, hint));
    });
  });
}
