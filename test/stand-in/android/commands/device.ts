import { ROOT } from "../system/machine.ts";
import { type Command, Exit, notImitated, Thrown, withVerbs } from "./call.ts";

/** AlarmManagerService's ShellCmd. A zone that does not exist is no error. */
export const alarm = withVerbs({
  "set-time"({ args }, { machine }) {
    const time = args.required();
    if (!/^\d+$/.test(time))
      throw new Thrown(`For input string: "${time}"`, "NumberFormatException");
    machine.setTime?.(Number(time));
  },
  "set-timezone"({ args }, system) {
    const zone = args.required();
    if (system.hasTimeZone(zone)) system.properties.set("persist.sys.timezone", zone);
    else if (system.api <= 33) system.properties.set("persist.sys.timezone", "GMT");
  },
});

/** LockSettingsShellCommand. A lock screen that is already up stays up. */
export const lockSettings = withVerbs({
  "set-disabled"({ args, print }, { settings }) {
    args.options([], ["--old", "--user"]);
    const disabled = args.next()?.toLowerCase() === "true";
    settings.put("secure", "lockscreen.disabled", disabled ? "1" : "0");
    print(`Lock screen disabled set to ${disabled}`);
  },
  "get-disabled"({ args, print }, { settings }) {
    args.options([], ["--old", "--user"]);
    print(String(settings.get("secure", "lockscreen.disabled") === "1"));
  },
});

const plugTypes: Record<string, number> = { true: 7, false: 0, ac: 1, usb: 2, wireless: 4 };

/** frameworks/base/cmds/svc, which answers a mistake with its usage and no failure. */
export const svc: Command = ({ args, uid }, system) => {
  const { services, settings, screens, properties } = system;
  const [subject = "", verb = "", value = ""] = args.rest;
  const service = { power: "power", wifi: "wifi", data: "phone" }[subject];
  if (!service) throw notImitated(`svc ${subject}`);
  if (!services.has(service)) throw new Exit(137, "Killed");
  if (subject === "power" && verb === "stayon" && value in plugTypes) {
    settings.put("global", "stay_on_while_plugged_in", String(plugTypes[value]));
    if (value !== "false") screens.change({ awake: true });
  } else if (subject === "power" && (verb === "shutdown" || verb === "reboot")) {
    // The shell's manifest has no REBOOT permission before Android 11.
    if (uid !== ROOT && system.api < 30) throw new Exit(137, "Killed");
    // ShutdownThread has the package manager write what is pending.
    system.packages.writePending();
    properties.set("sys.powerctl", verb);
  } else if (subject !== "power" && (verb === "enable" || verb === "disable")) {
    const name = subject === "wifi" ? "wifi_on" : "mobile_data";
    settings.put("global", name, verb === "enable" ? "1" : "0");
  } else {
    const usage = subject === "power" ? "stayon [true|false|usb|ac|wireless]" : "[enable|disable]";
    throw new Exit(0, `usage: svc ${subject} ${usage}`);
  }
};
