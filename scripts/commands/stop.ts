import type { Device } from "../../runtime/devices/driver.ts";
import { findDevice, isFleetDevice, listDevices } from "../../runtime/devices/registry.ts";
import { stopDevice, type Stopped } from "../../runtime/devices/stop.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { homeFolder } from "../../schemas/home.ts";
import type { Outcome } from "../cli/outcome.ts";
import { StatusLine } from "../cli/status-line.ts";

function describe({ name, wasRunning, clean, kept, logs }: Stopped, { image }: Device): string {
  const ending = clean ? "stopped" : "stopped, but not cleanly: Android did not power off in order";
  const data = clean ? "Its data is kept" : "Its data is kept, but may lack the last changes";
  return [
    `${name} ${wasRunning ? ending : "was not running"}.`,
    kept
      ? `${data}: \`droidkiln start ${image} --name ${name}\` brings it back.`
      : "It is removed.",
    ...(logs ? [`Its logs are in ${logs}.`] : []),
  ].join(" ");
}

export async function stop(
  names: string[],
  { all, remove }: { all?: boolean; remove?: boolean },
): Promise<Outcome> {
  if (all && names.length > 0)
    throw new DroidkilnError("USAGE", "--all takes no device.", "Give names, or --all.");
  const home = homeFolder();
  const wanted = names.length > 0 ? [...new Set(names)] : [undefined];
  const chosen = await (all
    ? listDevices(home).then((devices) => devices.filter((device) => !isFleetDevice(device)))
    : Promise.all(wanted.map((name) => findDevice(home, name))));
  if (chosen.length === 0) return { json: [], text: "There is no device to stop." };
  const inFleet = chosen.find(isFleetDevice);
  if (inFleet) {
    const hint = "Lower the fleet's count, or run `pulumi destroy` on its stack.";
    throw new DroidkilnError("DEVICE_IN_FLEET", `${inFleet.name} belongs to a fleet.`, hint);
  }

  const status = new StatusLine();
  status.update(`stopping ${chosen.map(({ name }) => name).join(", ")}`);
  const stops = chosen.map(async (device) => {
    const stopped = await stopDevice(home, device, { remove });
    return { stopped, line: describe(stopped, device) };
  });
  // One that fails must not cut the others short.
  await Promise.allSettled(stops);
  status.clear();
  const results = await Promise.all(stops);
  return {
    json: results.map(({ stopped }) => stopped),
    text: results.map(({ line }) => line).join("\n"),
    no: results.some(({ stopped }) => stopped.wasRunning && stopped.kept && !stopped.clean),
  };
}
