// Makes the running units match the settings. A device whose settings are the same is left alone.
import { chmod, chown, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { FLEET_PORT } from "../../schemas/fleet.ts";
import { devicePort, VM_USER } from "../../schemas/vm.ts";
import type { VmSettings } from "../../schemas/vm-settings.ts";
import { instanceOf } from "../display/systemd.ts";
import { remove } from "../host/files.ts";
import { caddyfileOf } from "./https.ts";
import { devicePaths, hostPaths, unitNames } from "./layout.ts";
import { idsOf } from "./prepare-host.ts";
import { keepsData } from "./kept-data.ts";
import { deviceNumbers, readFleetKeys, readSettings, tokenOf } from "./settings.ts";
import { liveUnits, systemctl } from "./systemctl.ts";
import { SERVER_PORT } from "./units.ts";

type Owner = Awaited<ReturnType<typeof idsOf>>;

/** Returns whether it changed. With an owner, only that user may read it. */
async function update(path: string, content: string, owner?: Owner): Promise<boolean> {
  if ((await readFile(path, "utf8").catch(() => undefined)) === content) return false;
  await remove(path);
  await writeFile(path, content, { mode: owner ? 0o400 : 0o644 });
  if (owner) await chown(path, owner.uid, owner.gid);
  return true;
}

/** The settings have been checked, so no value needs quoting. */
export function environmentOf(settings: VmSettings, device: number, inFleet: boolean): string {
  const { listen = "127.0.0.1", names, fleetPort = FLEET_PORT, fleetListen = "0.0.0.0" } = settings;
  const forwards = [
    `${listen}/${devicePort(device)}:${SERVER_PORT}`,
    ...(inFleet ? [`${fleetListen}/${fleetPort + device - 1}:${FLEET_PORT}`] : []),
  ];
  const variables = {
    NAME: names?.[device - 1] ?? `device-${device}`,
    INBOUND: forwards.map((forward) => `--tcp-ports ${forward}`).join(" "),
    FLAGS: settings.persistent ? "--persistent" : "",
    DROIDKILN_DENY: (settings.deny ?? []).join(","),
    DROIDKILN_TOKEN_FILE: devicePaths(device).token,
    ...(inFleet && {
      DROIDKILN_FLEET_KEYS_FILE: devicePaths(device).fleetKeys,
      DROIDKILN_FLEET_PORT: String(FLEET_PORT),
    }),
  };
  return Object.entries(variables)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");
}

async function layOut(settings: VmSettings, device: number, owner: Owner): Promise<boolean> {
  const paths = devicePaths(device);
  for (const folder of [paths.sockets, paths.x11]) await mkdir(folder, { recursive: true });
  await chmod(paths.x11, 0o1777);
  await chmod(paths.sockets, 0o700);
  await chown(paths.sockets, owner.uid, owner.gid);
  const fleetKeys = await readFleetKeys();
  const changes = [
    await update(paths.environment, environmentOf(settings, device, fleetKeys !== undefined)),
    await update(paths.token, await tokenOf(device), owner),
    await update(paths.fleetKeys, fleetKeys ?? "", owner),
  ];
  return changes.includes(true);
}

/** It waits for what stops, so that ports are free, but not for what starts. */
export async function converge(): Promise<void> {
  const settings = await readSettings();
  const owner = await idsOf(VM_USER);
  const devices = deviceNumbers(settings);
  const unchanged: number[] = [];
  for (const device of devices)
    if (!(await layOut(settings, device, owner))) unchanged.push(device);
  const sameSites = settings.domain && !(await update(hostPaths.caddyfile, caddyfileOf(settings)));

  const unitsOf = (device: number | "*"): string[] =>
    ["device", "network"].map((name) => instanceOf(name, device));
  const kept = [...unchanged.flatMap(unitsOf), ...(sameSites ? [unitNames.https] : [])];
  const live = await liveUnits(...unitsOf("*"), unitNames.https);
  const outdated = live.filter((unit) => !kept.includes(unit));
  if (outdated.length > 0) await systemctl("stop", ...outdated);
  for (const unit of outdated) {
    const device = Number(/@(\d+)\./.exec(unit)?.[1]);
    if (device > devices.length && !(await keepsData(device)))
      await remove(join(hostPaths.devices, String(device)));
  }
  const wanted = devices.map((device) => instanceOf("device", device));
  await systemctl("start", "--no-block", ...wanted, ...(settings.domain ? [unitNames.https] : []));
}
