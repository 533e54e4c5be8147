import { rmSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { DroidkilnError } from "../../schemas/errors.ts";
import { Child } from "../host/child.ts";
import { finishesWithin, pollUntil, withDeadline } from "../host/deadline.ts";
import { dial, isListening, makeSocketFolder } from "../server/unix-sockets.ts";

const SOCKET_NAME = "adb.sock";
const TIMEOUT_MS = 30_000;
const EXIT_TIMEOUT_MS = 2000;

function failed(cause: string): Error {
  const hint = "Check `adb version`, or use your own adb server with --adb-port.";
  return new DroidkilnError("ADB_FAILED", `The adb server ${cause}`, hint);
}

/**
 * A stock adb server that knows one device. An ordinary one listens on loopback and asks for
 * nothing, so any guest could use it. This one has a private socket, and a home of its own, where it
 * finds no key of the user's.
 */
export class PrivateAdb {
  readonly #folder: string;
  readonly #socket: string;
  #child: Child | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  static async create(): Promise<PrivateAdb> {
    return new PrivateAdb(await makeSocketFolder(SOCKET_NAME));
  }

  private constructor(folder: string) {
    this.#folder = folder;
    this.#socket = join(folder, SOCKET_NAME);
  }

  get pid(): number | undefined {
    return this.#child?.process.pid;
  }

  /** A client's connection. After `adb kill-server`, the server is started again first. */
  open(serial: string): Promise<Socket> {
    const opened = this.#turn.then(async () => {
      if (!(await isListening(this.#socket))) await this.#start(serial);
      return dial(this.#socket);
    });
    this.#turn = opened.catch(() => undefined);
    return opened;
  }

  /** Does what `adb connect` does, which is nothing if the device is connected. */
  async attach(serial: string): Promise<void> {
    const [socket, request] = [await dial(this.#socket), `host:connect:${serial}`];
    socket.write(`${request.length.toString(16).padStart(4, "0")}${request}`);
    const late = (): Error => failed("does not answer.");
    const answer = await withDeadline(text(socket), TIMEOUT_MS, late).finally(() =>
      socket.destroy(),
    );
    if (!answer.includes("connected to")) throw failed(`says: ${answer.slice(8)}`);
  }

  /** Synchronous, so that it can run as the process exits. */
  close(): void {
    this.#child?.process.kill("SIGKILL");
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  async #start(serial: string): Promise<void> {
    // It removes its socket as it exits, and must not remove its successor's.
    if (this.#child && !(await finishesWithin(this.#child.exited, EXIT_TIMEOUT_MS)))
      this.#child.process.kill("SIGKILL");
    const home = this.#folder;
    const args = ["-L", `localfilesystem:${this.#socket}`, "server", "nodaemon"];
    const env = { PATH: process.env.PATH, HOME: home, ADB_USB: "0", ADB_EMU: "0", ADB_MDNS: "0" };
    const child = new Child("adb", args, { cwd: home, env, logFile: join(home, "adb.log") });
    this.#child = child;
    const isUp = await pollUntil(
      async () => !child.running || isListening(this.#socket),
      TIMEOUT_MS,
    );
    if (!isUp || !child.running) throw failed(`did not start: ${child.lastLines()}`);
    await this.attach(serial);
  }
}
