import { DroidkilnError } from "./errors.ts";

export const MIB = 1024 * 1024;

const mibPerUnit: Record<string, number> = { m: 1, g: 1024, t: 1024 * 1024 };

/** Reads `4G`, `4 GB`, `1.5 GiB` or `4096M` as MiB. Every unit is binary, as in QEMU. */
export function parseMib(text: string): number | undefined {
  const [, amount, unit = ""] = /^\s*(\d+(?:\.\d+)?)\s*([mgt])(?:i?b?)\s*$/i.exec(text) ?? [];
  const factor = mibPerUnit[unit.toLowerCase()];
  return factor === undefined ? undefined : Math.round(Number(amount) * factor);
}

export function formatBytes(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power] ?? ""}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)} min${whole % 60 === 0 ? "" : ` ${whole % 60} s`}`;
}

/** Reads `90s`, `45m` or `2h` as milliseconds. */
export function parseDuration(text: string): number {
  const [, amount, unit = ""] =
    /^\s*(\d+(?:\.\d+)?)\s*(s|secs?|seconds?|m|mins?|minutes?|h|hours?)\s*$/i.exec(text) ?? [];
  const milliseconds = Number(amount) * 1000 * 60 ** "smh".indexOf(unit.charAt(0).toLowerCase());
  if (milliseconds >= 1000 && milliseconds <= 24 * 3600_000) return milliseconds;
  throw new DroidkilnError(
    "DURATION_INVALID",
    `"${text}" is not a duration from 1s to 24h.`,
    "Give a number and its unit, as in 90s, 45m or 2h.",
  );
}

export function optionalDuration(text: string | undefined): number | undefined {
  return text === undefined ? undefined : parseDuration(text);
}
