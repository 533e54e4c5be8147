import type { Screen } from "../../schemas/generated/machine.ts";

// Readers for what Android's commands print.

/** The title of the focused window in `dumpsys window`. */
export function focusedWindow(dump: string): string | undefined {
  return /mCurrentFocus=Window\{\S+ u\d+ (.*)\}/.exec(dump)?.[1];
}

export function isErrorDialog(title: string): boolean {
  return /^Application (Not Responding|Error)/.test(title);
}

/** Whether `dumpsys mount` shows /sdcard as mounted. */
export function hasSharedStorage(dump: string): boolean {
  return /mountFlags=\S*PRIMARY[^{]*state=MOUNTED/.test(dump);
}

/** From `wm size` and `wm density`, where an override follows the physical value and wins. */
export function effectiveScreen(size: string, density: string): Screen {
  const [, width, height] = [...size.matchAll(/size: (\d+)x(\d+)/g)].at(-1) ?? [];
  const [, dots] = [...density.matchAll(/density: (\d+)/g)].at(-1) ?? [];
  return { width: Number(width), height: Number(height), density: Number(dots) };
}

/** How many milliseconds ago the newest key or motion event in `dumpsys input` was dispatched. */
export function newestEventAge(dump: string): number {
  const queue = /RecentQueue:.*\n((?: {4}.*\n)*)/.exec(`${dump}\n`)?.[1] ?? "";
  return Math.min(
    ...[...queue.matchAll(/(?:Key|Motion)Event.*age=(\d+)/g)].map(([, age]) => Number(age)),
  );
}

/** Whether `am get-config` shows `locale`, a BCP 47 tag. It prints resource qualifiers. */
export function configHasLocale(config: string, locale: string): boolean {
  const [language = "", ...rest] = locale.split("-");
  const oldCodes: Record<string, string> = { he: "iw", id: "in", yi: "ji" };
  return [language, oldCodes[language] ?? language].some((code) => {
    const spellings = [[code, ...rest].join("-r"), ["b", code, ...rest].join("\\+")];
    return new RegExp(`(config: |-)(${spellings.join("|")})[-,]`).test(config);
  });
}
