import { readState, writeState } from "./files.ts";
import type { Machine } from "./machine.ts";

interface Data {
  launches: number;
  granted: string[];
}

const FILE = "/data/system/app-data.json";

/** What outlasts an app's process, and goes with `pm clear`. */
export class AppData {
  private readonly all: Record<string, Data | undefined>;

  constructor(private readonly machine: Machine) {
    this.all = readState(machine, FILE) ?? {};
  }

  of(name: string): Data {
    return this.all[name] ?? { launches: 0, granted: [] };
  }

  update(name: string, change: Partial<Data>): void {
    this.all[name] = { ...this.of(name), ...change };
    writeState(this.machine, FILE, this.all);
  }

  clear(name: string): void {
    this.update(name, { launches: 0, granted: [] });
  }
}
