// Short HTTP exchanges with the two servers that every action meets: a device's own, and the tree
// server in its guest. Both state each answer's length. node:http's client would add a quarter to a
// command's start, and a third to the work of each action.
import { MIB } from "../../schemas/sizes.ts";

const LARGEST_HEAD = 16 * 1024;
const LARGEST_BODY = 256 * MIB;
/** Far less than either server allows, so a request never meets a connection that is closing. */
const KEPT_MS = 30_000;

export interface PlainRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string;
}

export interface PlainAnswer {
  status: number;
  body: Buffer;
}

export interface Wire {
  write(bytes: Buffer): void;
  close(): void;
  /** Whether it keeps the process alive. */
  hold?(isHeld: boolean): void;
}

/** Opens a connection, which then reports what it hears, and its end. */
export type Dial = (hear: (chunk: Uint8Array) => void, end: (cause: Error) => void) => Wire;

/** Returns a function that takes chunks, and gives the answer with its last one. */
export function answerReader(): (chunk: Uint8Array) => PlainAnswer | undefined {
  const chunks: Uint8Array[] = [];
  let size = 0;
  let head: { status: number; start: number; end: number } | undefined;
  return (chunk) => {
    chunks.push(chunk);
    size += chunk.length;
    if (!head) {
      const text = Buffer.concat(chunks, Math.min(size, LARGEST_HEAD)).toString("latin1");
      const start = text.indexOf("\r\n\r\n") + 4;
      if (start < 4 && size < LARGEST_HEAD) return undefined;
      const [, status, length] =
        /^HTTP\/1\.\d (\d{3})[^]*\ncontent-length: *(\d+)\r/i.exec(text.slice(0, start)) ?? [];
      if (!(Number(length) <= LARGEST_BODY)) throw new Error("its answer is malformed or too long");
      head = { status: Number(status), start, end: start + Number(length) };
    }
    if (size < head.end) return undefined;
    return { status: head.status, body: Buffer.concat(chunks, head.end).subarray(head.start) };
  };
}

function bytesOf({ method, path, headers, body = "" }: PlainRequest): Buffer {
  const fields = Object.entries({ ...headers, "content-length": Buffer.byteLength(body) });
  const lines = [`${method} ${path} HTTP/1.1`, ...fields.map((field) => field.join(": "))];
  if (lines.some((line) => /[\r\n]/.test(line))) throw new Error("a header holds a line break");
  return Buffer.from(`${lines.join("\r\n")}\r\n\r\n${body}`);
}

class Connection {
  isOpen = true;
  readonly #wire: Wire;
  readonly #expiry = setTimeout(() => this.#waiting ?? this.close(), KEPT_MS).unref();
  #waiting: { hear: (chunk: Uint8Array) => void; fail: (cause: Error) => void } | undefined;

  constructor(dial: Dial) {
    const hear = (chunk: Uint8Array): void => {
      try {
        if (this.#waiting) this.#waiting.hear(chunk);
        else this.close();
      } catch (error) {
        this.close(error as Error);
      }
    };
    this.#wire = dial(hear, (cause) => this.close(cause));
  }

  exchange(request: Buffer): Promise<PlainAnswer> {
    return new Promise((resolve, fail) => {
      const read = answerReader();
      const hear = (chunk: Uint8Array): void => {
        const answer = read(chunk);
        if (!answer) return;
        this.#waiting = undefined;
        this.#wire.hold?.(false);
        this.#expiry.refresh();
        resolve(answer);
      };
      this.#waiting = { hear, fail };
      this.#wire.hold?.(true);
      this.#wire.write(request);
    });
  }

  close(cause?: Error): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearTimeout(this.#expiry);
    this.#wire.close();
    this.#waiting?.fail(cause ?? new Error("the connection was closed"));
  }
}

/** Keeps one connection between requests. Nothing is sent twice. */
export class PlainHttp {
  readonly #dial: Dial;
  readonly #busy = new Set<Connection>();
  #kept: Connection | undefined;

  constructor(dial: Dial) {
    this.#dial = dial;
  }

  /** `cancel` ends the request's connection, which tells the server. */
  send(request: PlainRequest): { answer: Promise<PlainAnswer>; cancel: (cause: Error) => void } {
    const bytes = bytesOf(request);
    const connection = this.#kept?.isOpen ? this.#kept : new Connection(this.#dial);
    this.#kept = undefined;
    this.#busy.add(connection);
    const answer = connection.exchange(bytes).finally(() => {
      this.#busy.delete(connection);
      this.#kept?.close();
      this.#kept = connection;
    });
    return { answer, cancel: (cause) => connection.close(cause) };
  }

  close(): void {
    for (const connection of [this.#kept, ...this.#busy]) connection?.close();
  }
}
