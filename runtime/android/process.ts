import type { AdbShellProtocolProcess } from "@yume-chan/adb";
import type { ReadableStream } from "@yume-chan/stream-extra";
import { spawnLine, type AdbClient } from "./adb-client.ts";

const START_TIMEOUT_MS = 30_000;

/** Starts a line that may run long. `signal` hangs up on it alone, and ends its streams. */
export async function startProcess(
  guest: AdbClient,
  line: string,
  signal: AbortSignal,
): Promise<AdbShellProtocolProcess> {
  signal.throwIfAborted();
  const child = await guest.use("Starting a command", START_TIMEOUT_MS, (adb) =>
    spawnLine(adb, line),
  );
  const hangUp = (): void => void Promise.resolve(child.kill()).catch(() => undefined);
  child.stdin.close().catch(() => undefined);
  if (signal.aborted) hangUp();
  signal.addEventListener("abort", hangUp);
  void child.exited
    .catch(() => undefined)
    .finally(() => signal.removeEventListener("abort", hangUp));
  return child;
}

/** Keeps the first `limit` bytes of a stream, and drains the rest so that its writer can finish. */
export class Head {
  cut = false;
  readonly done: Promise<void>;
  readonly #chunks: Uint8Array[] = [];

  constructor(stream: ReadableStream<Uint8Array>, limit: number) {
    this.done = this.#drain(stream, limit);
  }

  get text(): string {
    return Buffer.concat(this.#chunks).toString();
  }

  async #drain(stream: ReadableStream<Uint8Array>, room: number): Promise<void> {
    for await (const chunk of stream) {
      if (room > 0) this.#chunks.push(chunk.subarray(0, room));
      room -= chunk.length;
      this.cut = room < 0;
    }
  }
}
