import { spawnSync } from "node:child_process";
import { type Command, Exit } from "./call.ts";

/** Knows the apps' processes, which are not real, and leaves other names to the machine. */
export const pidof: Command = (call, system) => {
  const { screens, automation, packages, machine, running } = system;
  const names = call.args.rest.filter((word) => word !== "-s");
  const found = names.flatMap((name) => [
    ...(name === packages.home?.package ? [900] : []),
    ...Object.values(screens.apps).flatMap((app) => (app.name === name ? app.pid : [])),
    ...[...automation.runs].flatMap((run) => (run.packages[0] === name ? run.pid : [])),
    ...[...running].flatMap(([pid, program]) => (program === name ? pid : [])),
  ]);
  if (found.length > 0) return call.print(found.join(" "));
  if (machine.commands.pidof) return machine.commands.pidof(call, system);
  const real = system.network.isReal && spawnSync("/system/bin/toybox", ["pidof", ...names]);
  if (!real || real.status !== 0) throw new Exit(1);
  call.write(real.stdout);
};
