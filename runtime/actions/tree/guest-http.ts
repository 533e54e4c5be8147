import type { AdbClient } from "../../android/adb-client.ts";
import { PlainHttp, type Dial } from "../../host/plain-http.ts";

const OPEN_TIMEOUT_MS = 10_000;

function dialThrough(guest: AdbClient, port: number): Dial {
  return (hear, end) => {
    const opened = guest
      .use(`Connecting to port ${port}`, OPEN_TIMEOUT_MS, (adb) => adb.createSocket(`tcp:${port}`))
      .then((socket) => ({ socket, writer: socket.writable.getWriter() }));
    opened
      .then(async ({ socket }) => {
        const reader = socket.readable.getReader();
        for (let next = await reader.read(); !next.done; next = await reader.read())
          hear(next.value);
        throw new Error("it hung up");
      })
      .catch(end);
    return {
      write: (bytes) => void opened.then(({ writer }) => writer.write(bytes)).catch(end),
      close: () => void opened.then(({ socket }) => socket.close()).catch(() => undefined),
    };
  };
}

/** HTTP to a port inside the guest, through adb. */
export class GuestHttp {
  readonly #http: PlainHttp;
  readonly #headers: Record<string, string>;
  readonly #patience: number;

  constructor(guest: AdbClient, port: number) {
    this.#http = new PlainHttp(dialThrough(guest, port));
    this.#headers = {
      host: `127.0.0.1:${port}`,
      "content-type": "application/json; charset=utf-8",
    };
    this.#patience = guest.patience;
  }

  /** A POST if there is a body. */
  async send(
    path: string,
    content: object | undefined,
    timeoutMs: number,
  ): Promise<{ status: number; text: string }> {
    const [method, body] = [content ? "POST" : "GET", content && JSON.stringify(content)];
    const { answer, cancel } = this.#http.send({ method, path, headers: this.#headers, body });
    const late = (): void => cancel(new Error("it did not answer in time"));
    const timer = setTimeout(late, timeoutMs * this.#patience);
    const { status, body: bytes } = await answer.finally(() => clearTimeout(timer));
    return { status, text: bytes.toString() };
  }

  close(): void {
    this.#http.close();
  }
}
