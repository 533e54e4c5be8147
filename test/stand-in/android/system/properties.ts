import { EventEmitter } from "node:events";
import { statSync } from "node:fs";
import { readState, readText, writeState } from "./files.ts";
import type { Machine } from "./machine.ts";

const PERSISTENT = "/data/property/persistent_properties";
const LEGAL_NAME = /^[\w@:-]+(\.[\w@:-]+)*$/;
const VALUE_MAX = 92;

/** Follows init/property_service.cpp. */
export class Properties extends EventEmitter<{ set: [name: string, value: string] }> {
  readonly values = new Map<string, string>();
  private persistent?: Record<string, string>;

  constructor(private readonly machine: Machine) {
    super();
    const built = ["/default.prop", "/system/build.prop", "/vendor/build.prop"].flatMap((file) =>
      this.entriesOf(file),
    );
    // From Android 10, init gathers the build's files in one map, so there the last value wins.
    const gathered = new Map(built);
    const lastWins = Number(gathered.get("ro.build.version.sdk")) >= 29;
    this.load(Object.entries(machine.earlyProperties));
    this.load(lastWins ? gathered : built);
    if (this.get("ro.build.type") !== "user") this.load(this.entriesOf("/data/local.prop"));
    const persistent = readState<Record<string, string>>(machine, PERSISTENT) ?? {};
    this.load(Object.entries(persistent));
    this.persistent = persistent;
  }

  get(name: string): string {
    return this.values.get(name) ?? "";
  }

  set(name: string, value: string): boolean {
    const readOnly = name.startsWith("ro.");
    if (!LEGAL_NAME.test(name)) return false;
    if (readOnly ? this.values.has(name) : Buffer.byteLength(value) >= VALUE_MAX) return false;
    if (!name.startsWith("ctl.")) this.values.set(name, value);
    if (this.persistent && name.startsWith("persist.")) {
      this.persistent[name] = value;
      writeState(this.machine, PERSISTENT, this.persistent);
    }
    this.emit("set", name, value);
    return true;
  }

  private load(entries: Iterable<[string, string]>): void {
    for (const [name, value] of entries) this.set(name, value);
  }

  private entriesOf(path: string): [string, string][] {
    const text = readText(this.machine, path);
    // ReadFile in init/util.cpp skips a file that its group or the world may write.
    if (text === undefined || statSync(this.machine.path(path)).mode & 0o022) return [];
    const lines = text.matchAll(/^[ \t]*([^#=\s][^=\n]*)=(.*)$/gm);
    return [...lines].map(([, name = "", value = ""]) => [name.trim(), value.trim()]);
  }
}
