import type { Notification } from "../system/notifications.ts";
import type { System } from "../system/system.ts";
import { type Command, Exit, notImitated, withVerbs } from "./call.ts";

const SHELL_PACKAGE = "com.android.shell";
const SHELL_ID = 2020;
const DESCRIPTION =
  "Notification(channel=shell_cmd shortcut=null contentView=null vibrate=null sound=null defaults=0x0 flags=0x0 color=0x00000000 vis=PRIVATE)";

const uidOf = (posted: Notification) => (posted.package === SHELL_PACKAGE ? 2000 : 10100);
const keyOf = (posted: Notification) =>
  [0, posted.package, posted.id, posted.tag ?? "null", uidOf(posted)].join("|");

const verbs = withVerbs({
  post({ args, print }, { notifications }) {
    const options = args.options(["-v"], ["-t", "--title", "-S"], (option) =>
      notImitated(`post ${option}`),
    );
    const [tag, text] = args.rest;
    if (tag === undefined || text === undefined)
      return print("usage: cmd notification post [flags] <tag> <text>");
    const title = options.get("-t") ?? options.get("--title");
    notifications.post({ package: SHELL_PACKAGE, id: SHELL_ID, tag, title, text });
    print("posting:", `  ${DESCRIPTION}`);
  },
  list: ({ print }, { notifications }) => print(...notifications.posted.map(keyOf)),
});

/** NotificationShellCmd. Android 9's has neither verb. */
export const notification: Command = (call, system) => {
  if (system.api >= 29) return verbs(call, system);
  call.print(`Unknown command: ${call.args.next()}`);
  throw new Exit(255);
};

/** NotificationRecord.dump, which gives only the length of a text unless told otherwise. */
export function dumpNotifications({ notifications }: System, ...options: string[]): string[] {
  const reveal = options.includes("--noredact") || options.includes("--reveal");
  const value = (text?: string) =>
    text === undefined ? "null" : reveal ? `String (${text})` : `String [length=${text.length}]`;
  const record = (posted: Notification) => [
    `    NotificationRecord(0x0a1b2c3d: pkg=${posted.package} user=UserHandle{0} id=${posted.id} tag=${posted.tag ?? "null"} importance=3 key=${keyOf(posted)}: ${DESCRIPTION})`,
    `      uid=${uidOf(posted)} userId=0`,
    `      opPkg=${posted.package}`,
    "      flags=0x0",
    `      key=${keyOf(posted)}`,
    "      notification=",
    `            when=${posted.time}`,
    "            tickerText=null",
    "            extras={",
    `                android.title=${value(posted.title)}`,
    "                android.reduced.images=Boolean (true)",
    `                android.text=${value(posted.text)}`,
    "            }",
    "      publicNotification=",
    "            None",
    `      mCreationTimeMs=${posted.time}`,
    `      mUpdateTimeMs=${posted.time}`,
  ];
  const { posted } = notifications;
  return [
    "Current Notification Manager state:",
    ...(posted.length > 0 ? ["  Notification List:", ...posted.flatMap(record), "  "] : []),
    "  mUseAttentionLight=false",
  ];
}
