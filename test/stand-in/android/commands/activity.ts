import { shortName } from "../system/screens.ts";
import type { System } from "../system/system.ts";
import { openPage } from "../ui/app.ts";
import { pages } from "../ui/pages.ts";
import { type Command, Exit, withVerbs } from "./call.ts";
import {
  activityNamed,
  describeIntent,
  type Intent,
  parseIntent,
  resolveIntent,
} from "./intent.ts";

/** Logs an intent as its receiver would see it, and returns its data and extras. */
function deliver(verb: string, intent: Intent, { log }: System): string[] {
  const { action, data, type, extras } = intent;
  const seen = { verb, action, data, type, extras: Object.fromEntries(extras) };
  log.write("I", "StandInIntent", JSON.stringify(seen), "main");
  return [...(data ? [data] : []), ...[...extras].map(([name, value]) => `${name}=${value}`)];
}

/** No app here has code, so none has a service. */
const startService: Command = ({ args, print }) => {
  print(`Starting service: ${describeIntent(parseIntent(args))}`);
  throw new Exit(255, "Error: Not found; no service started.");
};

const start: Command = ({ args, print }, system) => {
  const intent = parseIntent(args, ["-W", "-S"]);
  const activity = resolveIntent(intent, system);
  if (activity && intent.options.has("-S")) print(`Stopping: ${activity.package}`);
  print(`Starting: ${describeIntent(intent)}`);
  if (!activity) {
    const named = intent.component && activityNamed(intent.component);
    // Older releases print the error and still succeed.
    throw new Exit(
      system.api >= 33 ? 1 : 0,
      named
        ? `Error type 3\nError: Activity class {${named.package}/${named.class}} does not exist.`
        : `Error: Activity not started, unable to resolve ${describeIntent(intent, "0x10000000")}`,
    );
  }
  if (intent.options.has("-S")) system.screens.stop(activity.package);
  const wasInFront = system.screens.tasks.at(-1)?.package === activity.package;
  const wasRunning = activity.package in system.screens.apps;
  const app = system.screens.start(activity);
  const opened = deliver("start", intent, system);
  if (app && opened.length > 0) {
    const page = String(intent.extras.get("page"));
    openPage(app, page in pages ? page : "main");
    Object.assign(app, { opened, framesPerSecond: Number(intent.extras.get("fps")) || undefined });
    system.emit("redraw");
  } else if (wasRunning) {
    const why = wasInFront
      ? "intent has been delivered to currently running top-most instance."
      : "its current task has been brought to the front";
    print(`Warning: Activity not started, ${why}`);
  }
  if (!intent.options.has("-W")) return;
  const name = `Activity: ${shortName(activity)}`;
  const middle =
    system.api >= 29
      ? [`LaunchState: ${wasRunning ? "HOT" : "COLD"}`, name]
      : [name, "ThisTime: 0"];
  print("Status: ok", ...middle, "TotalTime: 0", "WaitTime: 0", "Complete");
};

/** Configuration.resourceQualifierString. */
function qualifiers({ locale, screens, api, properties }: System): string {
  const { language, script, region } = new Intl.Locale(locale);
  const { width, height } = screens.size;
  const dp = (pixels: number) => Math.floor((pixels * 160) / screens.density);
  const named: Record<number, string> = {
    120: "l",
    160: "m",
    213: "tv",
    240: "h",
    320: "xh",
    480: "xxh",
    640: "xxxh",
  };
  const tv = properties.get("ro.build.characteristics").includes("tv");
  return [
    ...(properties.get("ro.kernel.qemu") && !tv ? ["mcc310", "mnc260"] : []),
    script
      ? ["b", language, script, region].filter(Boolean).join("+")
      : language + (region ? `-r${region}` : ""),
    /^(ar|fa|he|ur)$/.test(language) ? "ldrtl" : "ldltr",
    `sw${dp(Math.min(width, height))}dp-w${dp(width)}dp-h${dp(height)}dp`,
    `normal-notlong-notround-lowdr-nowidecg-${width > height ? "land" : "port"}-notnight`,
    `${named[screens.density] ?? screens.density}dpi`,
    `${tv ? "notouch" : "finger"}-keysexposed-qwerty-navhidden-nonav-v${api}`,
  ].join("-");
}

/** ActivityManagerShellCommand. */
export const activity = withVerbs({
  start,
  "start-activity": start,
  startservice: startService,
  "start-service": startService,
  "start-foreground-service": startService,
  "force-stop"({ args }, { screens, notifications, log }) {
    args.options([], ["--user"], (option) => new Exit(255, `Error: Unknown option: ${option}`));
    const name = args.required();
    log.write("I", "ActivityManager", `Force stopping ${name} appid=10100 user=0: from pid 1234`);
    screens.stop(name);
    notifications.cancelAll(name);
  },
  broadcast({ args, print }, system) {
    const { screens, api } = system;
    const intent = parseIntent(args);
    deliver("broadcast", intent, system);
    print(`Broadcasting: ${describeIntent(intent, "0x400000")}`, "Broadcast completed: result=0");
    // BaseErrorDialog listens in Android 13, but not yet in 11.
    const listens = screens.dialog !== "anr" || api >= 33;
    if (listens && intent.action === "android.intent.action.CLOSE_SYSTEM_DIALOGS") {
      screens.change({ dialog: undefined });
    }
  },
  "get-config"({ print }, system) {
    print(
      `config: ${qualifiers(system)}`,
      `abi: ${system.properties.get("ro.product.cpu.abilist")}`,
    );
  },
  "get-current-user": ({ print }) => print("0"),
});

/** Only `monkey -p PACKAGE 1`, the usual way to launch an app by its name. */
export const monkey: Command = ({ args, print }, system) => {
  const refuse = (option: string) => new Exit(255, `** Error: Unknown option: ${option}`);
  const options = args.options(["-v"], ["-p", "-c", "--pct-syskeys"], refuse);
  const found = resolveIntent({ package: options.get("-p"), extras: new Map(), options }, system);
  if (!found) throw new Exit(252, "** No activities found to run, monkey aborted.");
  system.screens.start(found);
  print("Events injected: 1");
};
