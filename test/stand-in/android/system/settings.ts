import { readState, writeState } from "./files.ts";
import type { Machine } from "./machine.ts";

export const namespaces = ["system", "secure", "global"];

const FILE = "/data/system/settings.json";
// SettingsState: each change puts the write off, up to a limit.
const WRITE_DELAY_MS = 200;
const MAX_WRITE_DELAY_MS = 2000;

type Tables = Record<string, Record<string, string>>;

const defaults: Tables = {
  system: { accelerometer_rotation: "1", screen_brightness: "102", screen_off_timeout: "60000" },
  secure: { "lockscreen.disabled": "0", user_setup_complete: "1" },
  global: {
    adb_enabled: "1",
    airplane_mode_on: "0",
    auto_time: "1",
    auto_time_zone: "1",
    device_provisioned: "1",
    mobile_data: "1",
    stay_on_while_plugged_in: "0",
    transition_animation_scale: "1.0",
    wifi_on: "1",
    window_animation_scale: "1.0",
  },
};

export class Settings {
  private readonly tables: Tables;
  private pending?: { timer: NodeJS.Timeout; since: number };

  constructor(
    private readonly machine: Machine,
    private readonly faults: Set<string>,
    private readonly changed: () => void,
  ) {
    this.tables =
      readState<Tables>(machine, FILE) ??
      Object.fromEntries(namespaces.map((n) => [n, { ...defaults[n], ...machine.settings[n] }]));
  }

  table(namespace: string): Record<string, string> {
    return this.tables[namespace] ?? {};
  }

  get(namespace: string, name: string): string | undefined {
    const table = this.table(namespace);
    return Object.hasOwn(table, name) ? table[name] : undefined;
  }

  /** With no value, deletes the setting. */
  put(namespace: string, name: string, value?: string): void {
    if (value === undefined) delete this.table(namespace)[name];
    else this.table(namespace)[name] = value;
    this.changed();
    const since = this.pending?.since ?? Date.now();
    const delay = Math.min(WRITE_DELAY_MS, since + MAX_WRITE_DELAY_MS - Date.now());
    this.dropPendingWrite();
    this.pending = { since, timer: setTimeout(() => this.write(), delay) };
  }

  /** What was in memory may not have been written yet. */
  recall(tables: Tables): void {
    Object.assign(this.tables, tables);
    this.write();
  }

  /** What happens to a change that is still in memory when the system server dies. */
  dropPendingWrite(): void {
    clearTimeout(this.pending?.timer);
    this.pending = undefined;
  }

  private write(): void {
    this.pending = undefined;
    if (!this.faults.has("drops-settings")) writeState(this.machine, FILE, this.tables);
  }
}
