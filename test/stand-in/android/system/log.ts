import { EventEmitter } from "node:events";

export interface LogEntry {
  time: number;
  pid: number;
  buffer: string;
  priority: string;
  tag: string;
  message: string;
}

export const logBuffers = ["main", "radio", "events", "system", "crash", "kernel"];

export const SYSTEM_SERVER_PID = 512;
const MAX_ENTRIES = 5000;

export class Log extends EventEmitter<{ entry: [LogEntry] }> {
  entries: LogEntry[] = [];
  /** Sizes that `logcat -G` has set. Like logd's, they last until the next boot. */
  readonly sizes = new Map<string, number>();

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  write(
    priority: string,
    tag: string,
    message: string,
    buffer = "system",
    pid = SYSTEM_SERVER_PID,
  ): void {
    const entry = { time: Date.now(), pid, buffer, priority, tag, message };
    if (this.entries.push(entry) > MAX_ENTRIES) this.entries.shift();
    this.emit("entry", entry);
  }
}
