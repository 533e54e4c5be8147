import { createReadStream } from "node:fs";
import type { Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import type { Adb } from "@yume-chan/adb";
import { ReadableStream } from "@yume-chan/stream-extra";
import { join as joinWords } from "shlex";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { pollUntil, withDeadline } from "../host/deadline.ts";
import { connectAdb, type AdbConnection } from "./adb-connection.ts";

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
}

const COMMAND_TIMEOUT_MS = 30_000;
const TRANSFER_TIMEOUT_MS = 600_000;
const FIRST_HANDSHAKE_TIMEOUT_MS = 1000;

function streamOf(file: string): ReadableStream<Uint8Array> {
  return ReadableStream.from<Uint8Array>(createReadStream(file, { highWaterMark: 256 * 1024 }));
}

/** The library never settles a request that is unanswered when its connection drops. */
function whileOpen<T>(socket: Socket, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const dropped = (): void => reject(new Error("the connection was lost"));
    if (socket.destroyed) dropped();
    socket.once("close", dropped);
    void work.then(resolve, reject).finally(() => socket.off("close", dropped));
  });
}

/** A running Android, over one adb connection that is made again when it is lost. */
export class Guest {
  readonly adbPort: number;
  readonly adbKey: string;
  /** Multiplies every deadline: an emulated CPU is many times slower. */
  readonly patience: number;
  #connection: Promise<AdbConnection> | undefined;
  #failedHandshakes = 0;

  constructor(adbPort: number, adbKey: string, patience: number) {
    this.adbPort = adbPort;
    this.adbKey = adbKey;
    this.patience = patience;
  }

  /** Runs a line as the guest's shell reads it. */
  shell(line: string, { stdinFile, timeoutMs }: ShellOptions = {}): Promise<ShellResult> {
    const deadline = timeoutMs ?? (stdinFile ? TRANSFER_TIMEOUT_MS : COMMAND_TIMEOUT_MS);
    return this.use(`\`${line.slice(0, 200)}\``, deadline, async (adb) => {
      const shell = adb.subprocess.shellProtocol;
      if (!shell)
        throw new DroidkilnError(
          "ANDROID_TOO_OLD",
          "This adbd has no shell protocol.",
          "Use Android 7 or newer.",
        );
      const child = await shell.spawn([line]);
      // A command may exit before it has read its input. Its status says whether that matters.
      (stdinFile ? streamOf(stdinFile).pipeTo(child.stdin) : child.stdin.close()).catch(
        () => undefined,
      );
      const [status, stdout, stderr] = await Promise.all([
        child.exited,
        buffer(child.stdout),
        buffer(child.stderr),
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
      `\`${line.slice(0, 200)}\` ended with status ${status}: ${`${stdout.toString()}${stderr}`.trim().slice(-1000)}`,
      "That is Android's own answer; logcat may say more.",
    );
  }

  async succeeds(words: string[]): Promise<boolean> {
    return (await this.shell(joinWords(words))).status === 0;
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
    const isRoot = async (): Promise<boolean> => (await this.run(["id", "-u"])) === "0";
    if (await isRoot()) return true;
    // adbd may exit before its answer is out.
    const answer = await this.use("adb root", COMMAND_TIMEOUT_MS, (adb) =>
      adb.createSocketAndWait("root:"),
    ).catch(() => "");
    if (answer && !answer.includes("restarting")) return false;
    this.disconnect();
    return pollUntil(() => isRoot().catch(() => false), COMMAND_TIMEOUT_MS * this.patience);
  }

  /** Gives `work` the connection, under a deadline. `what` opens the message if it fails. */
  async use<T>(what: string, timeoutMs: number, work: (adb: Adb) => Promise<T>): Promise<T> {
    const { adb, socket } = await this.#connect();
    const limit = timeoutMs * this.patience;
    const late = (): Error => {
      this.disconnect();
      return new DroidkilnError(
        "GUEST_TIMEOUT",
        `${what} did not finish in ${formatDuration(limit)}.`,
        "The guest is stalled, or the host is overloaded.",
      );
    };
    return withDeadline(whileOpen(socket, work(adb)), limit, late).catch((error: unknown) => {
      if (error instanceof DroidkilnError) throw error;
      throw new DroidkilnError(
        "ADB_FAILED",
        `${what} failed: ${messageOf(error)}`,
        "The guest's logs may say why.",
      );
    });
  }

  disconnect(): void {
    this.#connection?.then(({ socket }) => socket.destroy()).catch(() => undefined);
    this.#connection = undefined;
  }

  #connect(): Promise<AdbConnection> {
    if (this.#connection) return this.#connection;
    // A forwarded port accepts before the guest listens, and then stays silent. So early tries are
    // short, and they grow for a guest that is merely slow.
    const timeoutMs = FIRST_HANDSHAKE_TIMEOUT_MS * (1 + Math.min(this.#failedHandshakes / 10, 30));
    const connection = connectAdb(this.adbPort, this.adbKey, timeoutMs);
    const forget = (): void => {
      if (this.#connection === connection) this.#connection = undefined;
    };
    connection.then(
      ({ adb, socket }) => {
        adb.disconnected.catch(() => undefined);
        // Each request under way listens.
        socket.setMaxListeners(0);
        socket.once("close", forget);
      },
      () => {
        this.#failedHandshakes++;
        forget();
      },
    );
    return (this.#connection = connection);
  }
}
