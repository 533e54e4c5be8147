import type { Device } from "../../runtime/devices/driver.ts";
import { listDevices } from "../../runtime/devices/registry.ts";
import { observe, urlOfDevice, type Observed } from "../../runtime/devices/status.ts";
import { homeFolder } from "../../schemas/home.ts";
import { table, type Outcome } from "../cli/outcome.ts";

export type Listed = Omit<Device, "version"> & Observed & { url: string };

/** A device as `start` and `devices` print it with --json. */
export function listing(device: Device, observed: Observed): Listed {
  const { name, image, target, persistent, address, port, startedAt, folder } = device;
  const url = urlOfDevice(device);
  return { name, ...observed, image, target, persistent, url, address, port, startedAt, folder };
}

export async function devices(): Promise<Outcome> {
  const found = await listDevices(homeFolder());
  const listed = await Promise.all(found.map(async (one) => listing(one, await observe(one))));
  if (listed.length === 0)
    return { json: [], text: "There is no device. `droidkiln start IMAGE` starts one." };
  const rows = listed.map(({ name, state, image, persistent, url }) => [
    name,
    state,
    image,
    persistent ? "persistent" : "ephemeral",
    state === "stopped" || state === "dead" ? "" : url,
  ]);
  const details = listed.flatMap(({ name, progress, error }) => {
    const detail = error ? `${error.message}\n  ${error.hint}` : progress;
    return detail ? [`\n${name}: ${detail}`] : [];
  });
  const text = [table([["DEVICE", "STATE", "IMAGE", "DATA", "URL"], ...rows]), ...details];
  return { json: listed, text: text.join("\n") };
}
