import { listEmulators } from "../../runtime/actions/emulators/discovery.ts";
import { remarksOn } from "../../runtime/actions/handlers/state.ts";
import type { Device } from "../../runtime/devices/driver.ts";
import { driverOf } from "../../runtime/devices/drivers.ts";
import { listDevices } from "../../runtime/devices/registry.ts";
import { observe, urlOfDevice, type Observed } from "../../runtime/devices/status.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatBytes } from "../../schemas/sizes.ts";
import { table, type Outcome } from "../cli/outcome.ts";

export type Listed = Omit<Device, "version"> & Observed & { url: string };

/** A device as `start` and `devices` print it with --json. */
export function listing(device: Device, observed: Observed): Listed {
  const { name, image, target, persistent, address, port, startedAt, folder } = device;
  const url = urlOfDevice(device);
  return { name, ...observed, image, target, persistent, url, address, port, startedAt, folder };
}

async function inspect(device: Device): Promise<Listed & { diskBytes?: number }> {
  const [observed, diskBytes] = await Promise.all([
    observe(device),
    driverOf(device).diskBytes(device),
  ]);
  return { ...listing(device, observed), diskBytes };
}

async function ownDevices(): Promise<Outcome & { json: unknown[] }> {
  const found = await listDevices(homeFolder());
  const listed = await Promise.all(found.map(inspect));
  if (listed.length === 0)
    return { json: [], text: "There is no device. `droidkiln start IMAGE` starts one." };
  const rows = listed.map(({ name, state, image, persistent, url, facts, diskBytes }) => [
    name,
    state,
    image,
    persistent ? "persistent" : "ephemeral",
    facts?.acceleration?.toUpperCase() ?? "",
    facts?.start ?? "",
    diskBytes === undefined ? "" : formatBytes(diskBytes),
    state === "stopped" || state === "dead" ? "" : url,
  ]);
  const details = listed.flatMap(({ name, progress, error, facts }) => {
    const lines = [
      error ? `${error.message}\n  ${error.hint}` : progress,
      ...(facts ? remarksOn(facts) : []),
      facts?.checkpoints.length ? `Checkpoints: ${facts.checkpoints.join(", ")}.` : undefined,
    ].filter(Boolean);
    return lines.length > 0 ? [`\n${name}: ${lines.join("\n  ")}`] : [];
  });
  const text = [
    table([["DEVICE", "STATE", "IMAGE", "DATA", "CPU", "START", "DISK", "URL"], ...rows]),
    ...details,
  ];
  return { json: listed, text: text.join("\n") };
}

export async function devices(): Promise<Outcome> {
  const [own, emulators] = await Promise.all([ownDevices(), listEmulators()]);
  if (emulators.length === 0) return own;
  const others = emulators.map(({ name, avd, pid, isVega }) => {
    return { name, state: "running", avd, system: isVega ? "Vega" : "Android", pid };
  });
  const rows = others.map(({ name, avd, system, pid }) => [name, avd, system, String(pid)]);
  const text = `Emulators that droidkiln did not start:\n${table([["DEVICE", "AVD", "SYSTEM", "PID"], ...rows])}`;
  return {
    json: [...own.json, ...others],
    text: own.json.length > 0 ? `${own.text}\n\n${text}` : text,
  };
}
