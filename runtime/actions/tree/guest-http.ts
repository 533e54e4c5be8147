import { Agent, request, type IncomingMessage } from "node:http";
import { Duplex } from "node:stream";
import type { AdbSocket } from "@yume-chan/adb";
import type { AdbClient } from "../../android/adb-client.ts";

const OPEN_TIMEOUT_MS = 10_000;

/** As much of a TCP socket as Node's HTTP client needs. */
function duplexOf(socket: AdbSocket): Duplex {
  const reader = socket.readable.getReader();
  const writer = socket.writable.getWriter();
  const duplex: Duplex = new Duplex({
    allowHalfOpen: false,
    read() {
      reader.read().then(
        ({ value }) => duplex.push(value ?? null),
        (error: unknown) => duplex.destroy(error as Error),
      );
    },
    // One packet for a request, because each waits for an acknowledgement.
    writev(chunks, done) {
      const bytes = Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer));
      writer.write(bytes).then(() => done(), done);
    },
    destroy(error, done) {
      void Promise.allSettled([reader.cancel(), socket.close()]);
      done(error);
    },
  });
  const ignored = (): Duplex => duplex;
  return Object.assign(duplex, {
    setKeepAlive: ignored,
    setTimeout: ignored,
    ref: ignored,
    unref: ignored,
  });
}

/** HTTP to a port inside the guest, through adb, on a connection that is kept. Nothing is sent twice. */
export class GuestHttp {
  readonly #agent = new Agent({ keepAlive: true });
  readonly #port: number;
  readonly #patience: number;

  constructor(guest: AdbClient, port: number) {
    this.#port = port;
    this.#patience = guest.patience;
    this.#agent.createConnection = (_options, done) => {
      guest
        .use(`Connecting to port ${port}`, OPEN_TIMEOUT_MS, (adb) =>
          adb.createSocket(`tcp:${port}`),
        )
        .then(
          (socket) => done?.(null, duplexOf(socket)),
          (error: unknown) => done?.(error as Error, new Duplex()),
        );
      return undefined;
    };
  }

  /** A POST if there is a body. */
  send(
    path: string,
    body: object | undefined,
    timeoutMs: number,
  ): Promise<{ status: number; text: string }> {
    let timer: NodeJS.Timeout;
    return new Promise<{ status: number; text: string }>((resolve, reject) => {
      const read = (response: IncomingMessage): void => {
        const chunks: Buffer[] = [];
        response.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", reject);
        response.on("end", () =>
          resolve({ status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() }),
        );
      };
      const method = body ? "POST" : "GET";
      const headers = body && { "content-type": "application/json; charset=utf-8" };
      const options = {
        agent: this.#agent,
        host: "127.0.0.1",
        port: this.#port,
        method,
        path,
        headers,
      };
      const sent = request(options, read).on("error", reject);
      sent.end(body && JSON.stringify(body));
      timer = setTimeout(
        () => sent.destroy(new Error("it did not answer in time")),
        timeoutMs * this.#patience,
      );
    }).finally(() => clearTimeout(timer));
  }

  close(): void {
    this.#agent.destroy();
  }
}
