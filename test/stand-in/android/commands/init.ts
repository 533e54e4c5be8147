import { ROOT } from "../system/machine.ts";
import { type Command, Exit } from "./call.ts";

/** What system/sepolicy's shell.te lets the shell user set. */
const SHELL_MAY_SET =
  /^(debug\.|log\.tag|persist\.log\.tag|persist\.logd\.|sys\.powerctl$|service\.adb\.root$)/;

export const getprop: Command = ({ args, print }, { properties }) => {
  args.options([], [], (option) => new Exit(255, `getprop: invalid option -- ${option.slice(1)}`));
  const [name, fallback = "", ...extra] = args.rest;
  if (extra.length > 0) throw new Exit(255, 'getprop: Max 2 arguments (see "getprop --help")');
  if (name !== undefined) return print(properties.get(name) || fallback);
  print(...[...properties.values.keys()].sort().map((key) => `[${key}]: [${properties.get(key)}]`));
};

export const setprop: Command = ({ args, uid }, { properties, api }) => {
  const [name, value, ...extra] = args.rest;
  if (name === undefined || value === undefined || extra.length > 0) {
    throw new Exit(1, api >= 30 ? "usage: setprop NAME VALUE" : "setprop: Need 2 arguments");
  }
  if ((uid === ROOT || SHELL_MAY_SET.test(name)) && properties.set(name, value)) return;
  throw new Exit(
    1,
    api >= 30
      ? `Failed to set property '${name}' to '${value}'.\nSee dmesg for error reason.`
      : `setprop: failed to set property '${name}' to '${value}'`,
  );
};

const control =
  (verb: string): Command =>
  ({ args, uid }, { properties }) => {
    if (uid !== ROOT) throw new Exit(1, `${verb}: must be root`);
    for (const name of args.rest.length > 0 ? args.rest : ["zygote"]) {
      properties.set(`ctl.${verb}`, name);
    }
  };

export const start = control("start");
export const stop = control("stop");

/** system/core/reboot/reboot.c: a reboot never returns, and a shutdown says Done. */
export const reboot: Command = async ({ args, closed }, { properties }) => {
  const usage = () => new Exit(1, "usage: reboot [-p] [rebootcommand]");
  const off = args.options(["-p"], [], usage).has("-p");
  if (args.rest.length > 1) throw new Exit(1, "reboot: too many arguments");
  properties.set("sys.powerctl", `${off ? "shutdown" : "reboot"},${args.next() ?? "shell"}`);
  if (off) throw new Exit(0, "Done");
  await closed;
};
