// Readers for what Android's commands print.
import type { Screen } from "../../schemas/generated/machine.ts";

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

/** From `getprop`. A value may span lines. */
export function parseProperties(dump: string): Map<string, string> {
  const pairs = [...dump.matchAll(/^\[([^\]\n]+)\]: \[([^]*?)\]$/gm)];
  return new Map(pairs.map(([, name = "", value = ""]) => [name, value]));
}

/** From `pm list packages`. */
export function parsePackages(listing: string): string[] {
  return [...listing.matchAll(/^package:(\S+)/gm)].map(([, name = ""]) => name);
}

/** From `dumpsys activity activities`. Each display has a resumed activity; this line names the top one. */
export function resumedActivity(dump: string): { package: string; activity: string } | undefined {
  const record = String.raw`ActivityRecord\{\S+ u\d+ ([^/\s]+)/([^\s}]+)`;
  const [, name, activity] =
    new RegExp(`^ *ResumedActivity: ?${record}`, "m").exec(dump) ??
    new RegExp(`ResumedActivity[:=] ?${record}`).exec(dump) ??
    [];
  if (!name || !activity) return undefined;
  return { package: name, activity: activity.startsWith(".") ? name + activity : activity };
}

export interface Notification {
  package: string;
  title?: string;
  text?: string;
}

/** From `dumpsys notification --noredact`. Later sections list those that are snoozed or not yet shown. */
export function parseNotifications(dump: string): Notification[] {
  const [, list = ""] =
    /^ {2}Notification List:\n([^]*?)(?:\n {2}\n(?= {2}\w)|$(?![^]))/m.exec(dump) ?? [];
  return list
    .split(/^ {4}NotificationRecord\(/m)
    .slice(1)
    .map((record) => {
      // A text may span lines, and ends where the next extra or the closing brace begins.
      const extra = (name: string): string | undefined =>
        new RegExp(String.raw`^ +android\.${name}=\w+ \(([^]*?)\)\n(?= {6,}(\}|\S+=))`, "m").exec(
          record,
        )?.[1];
      return {
        package: /pkg=(\S+)/.exec(record)?.[1] ?? "",
        title: extra("title"),
        text: extra("bigText") ?? extra("text"),
      };
    });
}

const FIRST_API_THAT_LISTS_DENIED = 29;

/** From `dumpsys package NAME`, for the first user. */
export function runtimePermissions(
  dump: string,
  api = FIRST_API_THAT_LISTS_DENIED,
): { granted: string[]; denied: string[] } {
  const [, block = ""] = /runtime permissions:\n((?: +\S+: granted=.*\n?)*)/.exec(dump) ?? [];
  const having = (state: boolean): string[] =>
    [...block.matchAll(new RegExp(`(\\S+): granted=${String(state)}`, "g"))].map(
      ([, name = ""]) => name,
    );
  if (api >= FIRST_API_THAT_LISTS_DENIED) return { granted: having(true), denied: having(false) };
  // Earlier ones may leave a denied permission out, so it is one that is asked for and not held.
  const [, requested = ""] = /requested permissions:\n((?: +[\w.]+\n)*)/.exec(dump) ?? [];
  const isDenied = (name: string): boolean => !dump.includes(` ${name}: granted=true`);
  return { granted: having(true), denied: (requested.match(/\S+/g) ?? []).filter(isDenied) };
}

/** What `am start` and its kin say when they fail. Their exit status is 0 on older releases. */
export function intentFailure(output: string): string | undefined {
  return /^(?:Error: |Security exception: |java\.lang\.\w+: )(.*)/m.exec(output)?.[1];
}
