import { EventEmitter } from "node:events";

export interface LogEntry {
  time: number;
  buffer: string;
  priority: string;
  tag: string;
  message: string;
}

export const logBuffers = ["main", "radio", "events", "system", "crash", "kernel"];

const MAX_ENTRIES = 5000;

export class Log extends EventEmitter<{ entry: [LogEntry] }> {
  entries: LogEntry[] = [];
  /** Sizes that `logcat -G` has set. Like logd's, they last until the next boot. */
  readonly sizes = new Map<string, number>();

  write(priority: string, tag: string, message: string, buffer = "system"): void {
    const entry = { time: Date.now(), buffer, priority, tag, message };
    if (this.entries.push(entry) > MAX_ENTRIES) this.entries.shift();
    this.emit("entry", entry);
  }
}
