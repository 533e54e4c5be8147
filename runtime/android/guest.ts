import type { Socket } from "node:net";
import { AdbClient, type Perform } from "./adb-client.ts";
import { connectAdb, type AdbConnection } from "./adb-connection.ts";

/** The library never settles a request that is unanswered when its connection drops. */
function whileOpen<T>(socket: Socket, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const dropped = (): void => reject(new Error("the connection was lost"));
    if (socket.destroyed) dropped();
    socket.once("close", dropped);
    void work.then(resolve, reject).finally(() => socket.off("close", dropped));
  });
}

/** An Android that we run, over one connection to its adbd that is made again when it is lost. */
export class Guest extends AdbClient {
  readonly adbPort: number;
  readonly adbKey: string;
  readonly patience: number;
  readonly isLocal = true;
  readonly #firstHandshakeMs: number;
  #connection: Promise<AdbConnection> | undefined;
  #failedHandshakes = 0;

  constructor(adbPort: number, adbKey: string, patience: number, firstHandshakeMs = 1000) {
    super();
    this.adbPort = adbPort;
    this.adbKey = adbKey;
    this.patience = patience;
    this.#firstHandshakeMs = firstHandshakeMs;
  }

  protected async connect(): Promise<Perform> {
    const { adb, socket } = await this.#connect();
    return (work) => whileOpen(socket, work(adb));
  }

  disconnect(): void {
    this.#connection?.then(({ socket }) => socket.destroy()).catch(() => undefined);
    this.#connection = undefined;
  }

  #connect(): Promise<AdbConnection> {
    if (this.#connection) return this.#connection;
    // A forwarded port accepts before the guest listens, and then stays silent. So early tries are
    // short, and they grow for a guest that is merely slow.
    const timeoutMs = this.#firstHandshakeMs * (1 + Math.min(this.#failedHandshakes / 10, 30));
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
