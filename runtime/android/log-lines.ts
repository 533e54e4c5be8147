/** It logs each of our requests, so it is shown only when asked for. */
const TREE_SERVER_TAG = "appium";
const LEVELS = "VDIWEF";
const THREADTIME =
  /^(?<time>\d\d-\d\d [\d:.]+) +(?<pid>\d+) +\d+ (?<level>[A-Z]) (?<tag>.*?) *:(?: |$)(?<message>.*)/s;
const TIME =
  /^(?<time>\d\d-\d\d [\d:.]+) (?<level>[A-Z])\/(?<tag>.*?) *\( *(?<pid>\d+)\): ?(?<message>.*)/s;

export interface LogLine {
  time: string;
  pid: string;
  level: string;
  tag: string;
  message: string;
  line: string;
}

export interface LogFilter {
  package?: string;
  tag?: string;
  level: string;
  contains?: string;
}

/** Reads the formats `threadtime` and `time`. Nothing for logcat's own headings. */
export function parseLogLine(line: string): LogLine | undefined {
  const fields = (THREADTIME.exec(line) ?? TIME.exec(line))?.groups;
  return fields && ({ ...fields, line } as LogLine);
}

/**
 * Sees every line in order. An app's processes are those in `pids` and those that the log says were
 * started for it or crashed in it, so its lines are found after it has died or restarted.
 */
export function logMatcher(filter: LogFilter, pids: string[]): (entry: LogLine) => boolean {
  const known = new Set(pids);
  const floor = LEVELS.indexOf(filter.level.charAt(0).toUpperCase());
  const isOfApp = ({ pid, message }: LogLine): boolean => {
    const [, started, startedFor] = /^Start proc (\d+):([\w.]+)/.exec(message) ?? [];
    if (started && startedFor === filter.package) known.add(started);
    else if (started) known.delete(started);
    if (/^Process: ([\w.]+).*, PID: \d+/.exec(message)?.[1] === filter.package) known.add(pid);
    return known.has(pid);
  };
  return (entry) =>
    (filter.package === undefined || isOfApp(entry)) &&
    LEVELS.indexOf(entry.level) >= floor &&
    (filter.tag === undefined ? entry.tag !== TREE_SERVER_TAG : entry.tag === filter.tag) &&
    entry.line.includes(filter.contains ?? "");
}
