import { createReadStream } from "node:fs";
import type { Adb, AdbShellProtocolProcess } from "@yume-chan/adb";
import { ReadableStream } from "@yume-chan/stream-extra";
import { join as joinWords } from "shlex";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { pollUntil, withDeadline } from "../host/deadline.ts";

export interface ShellResult {
  status: number;
  stdout: Buffer;
  stderr: string;
}

export interface ShellOptions {
  /** A host file to send as standard input. */
  stdinFile?: string;
  /** Before `patience` is applied. */
  timeoutMs?: number;
  /** Stands for the line in errors, if that may hold a secret. */
  shownAs?: string;
}

const COMMAND_TIMEOUT_MS = 30_000;
const LONGEST_LINE = 65_000;
export const TRANSFER_TIMEOUT_MS = 600_000;

export function streamOf(file: string): ReadableStream<Uint8Array> {
  return ReadableStream.from<Uint8Array>(createReadStream(file, { highWaterMark: 256 * 1024 }));
}

/** Node's own `buffer` goes through a Blob, which costs a copy and several turns of the event loop. */
async function collect(stream: ReadableStream<Uint8Array>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of stream) chunks.push(chunk);
  return Buffer.concat(chunks);
}

export function spawnLine(adb: Adb, line: string): Promise<AdbShellProtocolProcess> {
  // adbd would cut the line there, and run the first part.
  if (line.includes("\0")) {
    const hint = "Leave the NUL character out.";
    throw new DroidkilnError("BAD_ARGUMENTS", "A command cannot hold a NUL character.", hint);
  }
  // adb states a request's length in four hexadecimal digits.
  if (Buffer.byteLength(line) > LONGEST_LINE) {
    const hint = "Push it as a script, and run that.";
    throw new DroidkilnError("LIMIT_REACHED", `A command may have ${LONGEST_LINE} bytes.`, hint);
  }
  const shell = adb.subprocess.shellProtocol;
  if (!shell)
    throw new DroidkilnError(
      "ANDROID_TOO_OLD",
      "This adbd has no shell protocol.",
      "Use Android 7 or newer.",
    );
  return shell.spawn([line]);
}

/** Runs work on a connection, and fails if that is lost meanwhile. */
export type Perform = <T>(work: (adb: Adb) => Promise<T>) => Promise<T>;

/** A running Android, however adb reaches it. */
export abstract class AdbClient {
  /** Multiplies every deadline: an emulated CPU is many times slower. */
  abstract readonly patience: number;
  /** It runs on this host, so moving bytes costs less than compressing them. */
  abstract readonly isLocal: boolean;

  abstract disconnect(): void;
  protected abstract connect(): Promise<Perform>;

  /** Runs a line as the guest's shell reads it. */
  shell(line: string, options: ShellOptions = {}): Promise<ShellResult> {
    const { stdinFile, timeoutMs, shownAs = line.slice(0, 200) } = options;
    const deadline = timeoutMs ?? (stdinFile ? TRANSFER_TIMEOUT_MS : COMMAND_TIMEOUT_MS);
    return this.use(`\`${shownAs}\``, deadline, async (adb) => {
      const child = await spawnLine(adb, line);
      // A command may exit before it has read its input. Its status says whether that matters.
      (stdinFile ? streamOf(stdinFile).pipeTo(child.stdin) : child.stdin.close()).catch(
        () => undefined,
      );
      const [status, stdout, stderr] = await Promise.all([
        child.exited,
        collect(child.stdout),
        collect(child.stderr),
      ]);
      return { status, stdout, stderr: stderr.toString() };
    });
  }

  /** Runs a command whose words stay words, and returns its output. Throws if it fails. */
  async run(words: string[], options?: ShellOptions): Promise<string> {
    const line = joinWords(words);
    const { status, stdout, stderr } = await this.shell(line, options);
    if (status === 0) return stdout.toString().replace(/\n$/, "");
    throw new DroidkilnError(
      "GUEST_COMMAND_FAILED",
      `\`${options?.shownAs ?? line.slice(0, 200)}\` ended with status ${status}: ${`${stdout.toString()}${stderr}`.trim().slice(-1000)}`,
      "That is Android's own answer; logcat may say more.",
    );
  }

  async succeeds(words: string[]): Promise<boolean> {
    return (await this.shell(joinWords(words))).status === 0;
  }

  /** Whether adbd runs a command now. It never rejects. */
  answers(): Promise<boolean> {
    return this.succeeds(["true"]).catch(() => false);
  }

  async isRoot(): Promise<boolean> {
    return (await this.run(["id", "-u"])) === "0";
  }

  property(name: string): Promise<string> {
    return this.run(["getprop", name]);
  }

  /** Copies host files to the guest. Makes missing folders, as `adb push` does. */
  async pushAll(files: { from: string; to: string; mode?: number }[]): Promise<void> {
    if (files.length === 0) return;
    const sync = await this.use("Opening a file transfer", COMMAND_TIMEOUT_MS, (adb) => adb.sync());
    try {
      for (const { from, to, mode = 0o644 } of files) {
        await this.use(`Copying to ${to}`, TRANSFER_TIMEOUT_MS, () =>
          sync.write({ filename: to, file: streamOf(from), permission: mode }),
        );
      }
    } finally {
      sync.dispose().catch(() => undefined);
    }
  }

  /** Restarts adbd as root. False if the system does not allow it. */
  async becomeRoot(): Promise<boolean> {
    if (await this.isRoot()) return true;
    // adbd may exit before its answer is out.
    const answer = await this.use("adb root", COMMAND_TIMEOUT_MS, (adb) =>
      adb.createSocketAndWait("root:"),
    ).catch(() => "");
    if (answer && !answer.includes("restarting")) return false;
    this.disconnect();
    return pollUntil(() => this.isRoot().catch(() => false), COMMAND_TIMEOUT_MS * this.patience);
  }

  /** Gives `work` the connection, under a deadline. `what` opens the message if it fails. */
  async use<T>(what: string, timeoutMs: number, work: (adb: Adb) => Promise<T>): Promise<T> {
    const limit = timeoutMs * this.patience;
    const late = (): Error => {
      this.disconnect();
      return new DroidkilnError(
        "GUEST_TIMEOUT",
        `${what} did not finish in ${formatDuration(limit)}.`,
        "The guest is stalled, or the host is overloaded.",
      );
    };
    const perform = await this.connect();
    return withDeadline(perform(work), limit, late).catch((error: unknown) => {
      if (error instanceof DroidkilnError) throw error;
      throw new DroidkilnError(
        "ADB_FAILED",
        `${what} failed: ${messageOf(error)}`,
        "The guest's logs may say why.",
      );
    });
  }
}
