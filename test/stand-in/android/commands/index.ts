import { activity, monkey } from "./activity.ts";
import { type Command, Exit, notImitated } from "./call.ts";
import { alarm, lockSettings, svc } from "./device.ts";
import { dumpsys } from "./dumpsys.ts";
import { getprop, reboot, setprop, start, stop } from "./init.ts";
import { input } from "./input.ts";
import { instrument } from "./instrument.ts";
import { iptables } from "./iptables.ts";
import { log, logcat } from "./logcat.ts";
import { notification } from "./notification.ts";
import { packageManager } from "./package.ts";
import { pidof } from "./pidof.ts";
import { screencap } from "./screencap.ts";
import { screenrecord } from "./screenrecord.ts";
import { settings } from "./settings.ts";
import { uiautomator } from "./uiautomator.ts";
import { window } from "./window.ts";

const shellCommands: Record<string, Command> = {
  activity,
  alarm,
  lock_settings: lockSettings,
  notification,
  package: packageManager,
  settings,
  window,
};

/** frameworks/native/cmds/cmd. */
const toService =
  (name: string): Command =>
  (call, system) => {
    if (!system.services.has(name)) throw new Exit(20, `cmd: Can't find service: ${name}`);
    if (name === "input" && system.api >= 31) return input(call, system);
    if (name === "input") throw new Exit(0, "No shell command implementation.");
    const command = shellCommands[name];
    if (!command) throw notImitated(`cmd ${name}`);
    return command(call, system);
  };

const service: Command = ({ args, print }, { services }) => {
  const verb = args.next();
  if (verb === "check") {
    const name = args.required();
    print(`Service ${name}: ${services.has(name) ? "found" : "not found"}`);
  } else if (verb === "list") {
    print(`Found ${services.size} services:`, ...[...services].map((n, i) => `${i}\t${n}: []`));
  } else
    throw verb === "call"
      ? notImitated("service call")
      : new Exit(10, `service: Unknown command ${verb}`);
};

export const commands: Record<string, Command> = {
  // Only this verb is a program of its own, and `cmd activity` lacks it.
  am(call, system) {
    const own = call.args.rest[0] === "instrument" && system.services.has("activity");
    if (own) call.args.next();
    return (own ? instrument : toService("activity"))(call, system);
  },
  cmd(call, system) {
    const name = call.args.next();
    if (!name) throw new Exit(20, "cmd: No service specified; use -l to list all services");
    if (name !== "-l") return toService(name)(call, system);
    call.print("Currently running services:", ...[...system.services].sort().map((n) => `  ${n}`));
  },
  dumpsys,
  getenforce: (call, { properties }) =>
    call.print(properties.get("ro.kernel.qemu") ? "Enforcing" : "Permissive"),
  getprop,
  // Until Android 12, input was a program of its own.
  input: (call, system) => (system.api >= 31 ? toService("input") : input)(call, system),
  ip6tables: iptables("ip6tables"),
  iptables: iptables("iptables"),
  locksettings: toService("lock_settings"),
  log,
  logcat,
  monkey,
  pidof,
  pm: toService("package"),
  reboot,
  // There are no labels to restore.
  restorecon: () => undefined,
  screencap,
  screenrecord,
  service,
  setprop,
  settings: toService("settings"),
  start,
  stop,
  svc,
  uiautomator,
  wm: toService("window"),
};
