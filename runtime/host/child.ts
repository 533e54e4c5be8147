import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { createWriteStream } from "node:fs";
import { missingProgram } from "./run.ts";

export interface ChildOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  /** Receives stderr, and stdout unless `ownsStdout`. */
  logFile: string;
  /** The caller reads stdout itself. */
  ownsStdout?: boolean;
}

const KEPT_CHARACTERS = 8192;

export function lastLinesOf(text: string, count = 12): string {
  // eslint-disable-next-line no-control-regex -- consoles print escape codes, which are removed here
  const lines = text.replace(/[\0-\b\v-\x1f]/g, "").split("\n");
  return lines
    .filter((line) => line.trim())
    .slice(-count)
    .map((line) => line.slice(0, 300))
    .join("\n");
}

/** A long-running program, in a process group of its own, that cannot outlive this process. */
export class Child {
  readonly process: ChildProcessWithoutNullStreams;
  /** Says how it ended, as in "exited with status 1". */
  readonly exited: Promise<string>;
  #output = "";

  constructor(program: string, args: string[], { cwd, env, logFile, ownsStdout }: ChildOptions) {
    // The group keeps a terminal's Ctrl-C from reaching it before we have stopped it cleanly.
    this.process = spawn("setpriv", ["--pdeathsig", "KILL", program, ...args], {
      cwd,
      env,
      detached: true,
    });
    const { stdin, stdout, stderr } = this.process;
    const log = createWriteStream(logFile, { flags: "a" });
    // A closed pipe or a full disk must not crash the supervisor; `exited` tells the story.
    for (const stream of [stdin, log]) stream.on("error", () => undefined);
    for (const stream of ownsStdout ? [stderr] : [stdout, stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        this.#output = (this.#output + text).slice(-KEPT_CHARACTERS);
        log.write(text);
      });
    }
    this.exited = new Promise((resolve) => {
      this.process.once("error", () =>
        resolve(`did not start: ${missingProgram("setpriv").message}`),
      );
      this.process.once("exit", (status, signal) => {
        // Helpers that it left behind go with it. Its last words may still be in the pipe.
        this.#signalGroup("SIGKILL");
        const end = (): void =>
          resolve(signal ? `was ended by ${signal}` : `exited with status ${String(status)}`);
        this.process.once("close", end);
        setTimeout(end, 500).unref();
      });
    });
    this.process.once("close", () => log.end());
  }

  get running(): boolean {
    return (
      this.process.pid !== undefined &&
      this.process.exitCode === null &&
      this.process.signalCode === null
    );
  }

  lastLines(): string {
    return lastLinesOf(this.#output);
  }

  #signalGroup(signal: NodeJS.Signals): void {
    try {
      if (this.process.pid) process.kill(-this.process.pid, signal);
    } catch {
      // The group is empty already.
    }
  }
}
