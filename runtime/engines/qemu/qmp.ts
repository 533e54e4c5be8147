import { createInterface } from "node:readline";
import type { Child } from "../../host/child.ts";
import { withDeadline } from "../../host/deadline.ts";

interface Message {
  id?: number;
  return?: unknown;
  error?: { desc: string };
  event?: string;
  data?: { reason?: string; status?: string; nospace?: boolean };
}

const ANSWER_TIMEOUT_MS = 120_000;
const RETRY_WRITE_MS = 1000;
const MIGRATION_TIMEOUT_MS = 20 * 60_000;

/** QEMU's control protocol, on its stdin and stdout, where no other process can reach it. */
export class Qmp {
  /** As in `guest-shutdown` or `host-qmp-quit`. */
  shutdownReason: string | undefined;
  /** Called when the machine is reset, as after a panic or a reboot. */
  onReset: (() => void) | undefined;
  readonly #child: Child;
  readonly #waiting = new Map<number, (message: Message) => void>();
  #nextId = 0;
  #retry: NodeJS.Timeout | undefined;
  #onMigration: ((status?: string) => void) | undefined;

  constructor(child: Child) {
    this.#child = child;
    createInterface(child.process.stdout).on("line", (line) => {
      // A user's flag can make QEMU print text here.
      if (!line.startsWith('{"')) return;
      const message = JSON.parse(line) as Message;
      if (message.event === "SHUTDOWN") this.shutdownReason = message.data?.reason;
      if (message.event === "RESET") this.onReset?.();
      if (message.event === "MIGRATION") this.#onMigration?.(message.data?.status);
      if (message.event === "BLOCK_IO_ERROR" && message.data?.nospace) this.#retryWrite();
      if (message.id !== undefined) this.#waiting.get(message.id)?.(message);
    });
  }

  /** QEMU pauses a guest whose write meets a full disk, and repeats the write when it is continued. */
  #retryWrite(): void {
    const goOn = async (): Promise<void> => {
      const { status } = (await this.execute("query-status")) as { status: string };
      if (status === "io-error") await this.execute("cont");
    };
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => void goOn().catch(() => undefined), RETRY_WRITE_MS).unref();
  }

  /** Returns whether it completed. The `events` capability must be on. */
  async migrate(command: "migrate" | "migrate-incoming", uri: string): Promise<boolean> {
    const ended = new Promise<boolean>((resolve) => {
      this.#onMigration = (status) => {
        if (status === "completed" || status === "failed") resolve(status === "completed");
      };
      void this.#child.exited.then(() => resolve(false));
    });
    await this.execute(command, { uri });
    return withDeadline(ended, MIGRATION_TIMEOUT_MS, () => new Error(`QEMU's ${command} hangs`));
  }

  async execute(command: string, args: object = {}): Promise<unknown> {
    const id = this.#nextId++;
    const answer = new Promise<Message>((resolve) => this.#waiting.set(id, resolve));
    this.#child.process.stdin.write(
      `${JSON.stringify({ execute: command, arguments: args, id })}\n`,
    );
    const gone = this.#child.exited.then((how): Message => ({ error: { desc: `QEMU ${how}` } }));
    const late = (): Error => new Error(`QEMU did not answer ${command}`);
    const message = await withDeadline(
      Promise.race([answer, gone]),
      ANSWER_TIMEOUT_MS,
      late,
    ).finally(() => this.#waiting.delete(id));
    if (message.error) throw new Error(message.error.desc);
    return message.return;
  }
}
