import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { run } from "../../host/run.ts";

const KEPT_CHARACTERS = 1000;
const FINISH_TIMEOUT_MS = 300_000;

export const INSTALL_FFMPEG = "Install ffmpeg on the device's host (apt, brew or winget have it).";

export function hasFfmpeg(): Promise<boolean> {
  return run("ffmpeg", ["-version"]).then(
    () => true,
    () => false,
  );
}

export function recordingFailed(message: string, hint: string): DroidkilnError {
  return new DroidkilnError("RECORDING_FAILED", message, hint);
}

/** It ends with its input, so it never outlives this process for long. */
export class Ffmpeg {
  readonly input: Writable;
  readonly exited: Promise<void>;
  readonly #kill: () => void;

  /** Files are named within `cwd`, since ffmpeg reads a meaning into some paths. */
  constructor(args: string[], cwd: string) {
    // A group of its own keeps a terminal's Ctrl-C from it.
    const options = { cwd, detached: true, windowsHide: true };
    const child = spawn("ffmpeg", ["-v", "error", "-nostdin", ...args], options);
    let said = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      said = (said + text).slice(-KEPT_CHARACTERS);
    });
    this.input = child.stdin.on("error", () => undefined);
    this.#kill = () => child.kill("SIGKILL");
    this.exited = new Promise((resolve, reject) => {
      child.once("error", reject).once("close", (status, signal) => {
        if (status === 0) return resolve();
        const hint = "It needs an H.264 encoder, and room on the disk.";
        reject(
          recordingFailed(`ffmpeg ended with ${status ?? signal ?? ""}: ${said.trim()}`, hint),
        );
      });
    });
    this.exited.catch(() => undefined);
  }

  async finish(): Promise<void> {
    this.input.end();
    const timer = setTimeout(this.#kill, FINISH_TIMEOUT_MS);
    await this.exited.finally(() => clearTimeout(timer));
  }
}
