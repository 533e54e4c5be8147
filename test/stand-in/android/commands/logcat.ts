import { logBuffers, type LogEntry } from "../system/log.ts";
import type { System } from "../system/system.ts";
import { type Command, Exit } from "./call.ts";

const PRIORITIES = "VDIWEFS";
const DEFAULT_BUFFERS = ["main", "system", "crash"];

const LONG_OPTIONS: Record<string, string> = { pid: "pid", regex: "e", "max-count": "m" };

const stamp = ({ time }: LogEntry) => new Date(time).toISOString().slice(5, 23).replace("T", " ");
const pid = (entry: LogEntry) => String(entry.pid).padStart(5);
const brief = (e: LogEntry) => `${e.priority}/${e.tag.padEnd(8)}(${pid(e)}): ${e.message}`;
const threaded = (e: LogEntry) =>
  `${pid(e)} ${pid(e)} ${e.priority} ${e.tag.padEnd(8)}: ${e.message}`;

/** liblog's logprint.c. Times are in UTC. */
const formats: Record<string, (entry: LogEntry) => string> = {
  brief,
  raw: ({ message }) => message,
  tag: (e) => `${e.priority}/${e.tag.padEnd(8)}: ${e.message}`,
  time: (e) => `${stamp(e)} ${brief(e)}`,
  threadtime: (e) => `${stamp(e)} ${threaded(e)}`,
  epoch: (e) => `${(e.time / 1000).toFixed(3).padStart(19)} ${threaded(e)}`,
};

function parseSize(text: string): number | undefined {
  const [, count, unit = ""] = /^(\d+)([kmg]?)$/i.exec(text) ?? [];
  return count
    ? Number(count) * 1024 ** ["", "k", "m", "g"].indexOf(unit.toLowerCase())
    : undefined;
}

function describeBuffer(name: string, { log, properties, api }: System): string {
  const size = log.sizes.get(name) ?? parseSize(properties.get("persist.logd.size")) ?? 2 ** 18;
  const [value, unit] = size >= 2 ** 20 ? [size >> 20, "M"] : [size >> 10, "K"];
  const used = log.entries.reduce((sum, e) => sum + (e.buffer === name ? e.message.length : 0), 0);
  return api >= 30
    ? `${name}: ring buffer is ${value} ${unit}iB (${used} B consumed, ${used} B readable), max entry is 5120 B, max payload is 4068 B`
    : `${name}: ring buffer is ${value}${unit}b (${used}b consumed), max entry is 5120b, max payload is 4068b`;
}

/** Takes the options as getopt does: anywhere on the line, grouped, with or without a space. */
function parse(words: string[]): { options: Map<string, string[]>; filters: string[] } {
  const options = new Map<string, string[]>();
  const filters: string[] = [];
  for (let word; (word = words.shift()) !== undefined;) {
    const [, long = "", attached] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (long) {
      const value = long in LONG_OPTIONS ? (attached ?? words.shift()) : undefined;
      if (value === undefined) throw new Exit(1, `Unrecognized Option --${long}`);
      options.set(LONG_OPTIONS[long] ?? long, [value]);
      continue;
    }
    if (!word.startsWith("-")) filters.push(word);
    for (let at = 1; word.startsWith("-") && at < word.length; at++) {
      const letter = word.charAt(at);
      if (!"cdgstTGvbem".includes(letter)) throw new Exit(1, `Unrecognized Option ${letter}`);
      const valued = "tTGvbem".includes(letter);
      const value = valued ? word.slice(at + 1) || words.shift() : "";
      if (value === undefined) throw new Exit(1, `Option -${letter} needs an argument`);
      options.set(letter, [
        ...(options.get(letter) ?? []),
        ...(letter === "e" ? [value] : value.split(",")),
      ]);
      if (valued) break;
    }
  }
  return { options, filters };
}

/** system/core/logcat. */
export const logcat: Command = async ({ args, print, closed }, system) => {
  const { log } = system;
  const { options, filters } = parse(args.rest);
  const buffers = (options.get("b") ?? DEFAULT_BUFFERS).flatMap((name) => {
    if (name === "all" || name === "default") return name === "all" ? logBuffers : DEFAULT_BUFFERS;
    if (!logBuffers.includes(name)) throw new Exit(1, `unknown buffer ${name}`);
    return name;
  });
  const formatNames = options.get("v") ?? ["threadtime"];
  const unknown = formatNames.find((name) => !formats[name] && name !== "UTC");
  if (unknown) throw new Exit(1, `Invalid parameter "${unknown}" to -v`);
  const format = formats[formatNames.findLast((name) => formats[name]) ?? "threadtime"] ?? brief;

  const [wanted] = options.get("G") ?? [];
  if (wanted !== undefined) {
    const size = parseSize(wanted);
    if (!size) throw new Exit(1, "ERROR: -G <num><multiplier>");
    if (size < 2 ** 16 || size > 2 ** 28)
      throw new Exit(1, `failed to set the '${buffers[0]}' log size`);
    for (const name of buffers) log.sizes.set(name, size);
  }
  if (options.has("c")) log.entries = log.entries.filter((e) => !buffers.includes(e.buffer));
  if (options.has("g")) print(...buffers.map((name) => describeBuffer(name, system)));
  if (["G", "c", "g"].some((letter) => options.has(letter))) return;

  const floors = new Map([["*", options.has("s") ? "S" : "V"]]);
  for (const filter of filters.flatMap((word) => word.split(/[\s,]+/))) {
    const [tag = "", priority = "V"] = filter.split(":");
    if (!PRIORITIES.includes(priority.toUpperCase())) {
      throw new Exit(1, `Invalid filter expression '${filter}'`);
    }
    floors.set(tag, priority.toUpperCase());
  }
  const pattern = new RegExp(options.get("e")?.[0] ?? "");
  const onlyPid = Number(options.get("pid")?.[0]);
  let left = Number(options.get("m")?.[0] ?? Infinity);
  let finish = (): void => undefined;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const isRead = (entry: LogEntry) =>
    buffers.includes(entry.buffer) && (!onlyPid || entry.pid === onlyPid);
  const begun = new Set<string>();
  const show = (entry: LogEntry) => {
    if (!isRead(entry) || left <= 0) return;
    if (buffers.length > 1 && !begun.has(entry.buffer))
      print(`--------- beginning of ${entry.buffer}`);
    begun.add(entry.buffer);
    const floor = floors.get(entry.tag) ?? floors.get("*") ?? "V";
    if (PRIORITIES.indexOf(entry.priority) < PRIORITIES.indexOf(floor)) return;
    if (!pattern.test(entry.message)) return;
    print(...entry.message.split("\n").map((message) => format({ ...entry, message })));
    if (--left === 0) finish();
  };
  // The count or time picks entries before the filters see them.
  const [tail] = options.get("t") ?? options.get("T") ?? [];
  const held = log.entries.filter(isRead);
  if (tail === undefined) held.forEach(show);
  else if (/^\d+$/.test(tail)) held.slice(-Number(tail)).forEach(show);
  else if (/^\d+\.\d+$/.test(tail)) held.filter((e) => e.time >= Number(tail) * 1000).forEach(show);
  else if (/^\d\d-\d\d [\d:.]+$/.test(tail)) held.filter((e) => stamp(e) >= tail).forEach(show);
  else throw new Exit(1, `-t "${tail}" not in time format`);
  if (options.has("d") || options.has("t")) return;
  log.on("entry", show);
  await Promise.race([closed, finished]);
  log.off("entry", show);
};

export const log: Command = ({ args }, system) => {
  const options = args.options([], ["-p", "-t"], () => new Exit(1, "log: Unknown option"));
  const priority = (options.get("-p") ?? "i").charAt(0).toUpperCase();
  system.log.write(priority, options.get("-t") ?? "log", args.rest.join(" "), "main");
};
