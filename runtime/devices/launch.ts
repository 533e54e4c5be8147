import { codeOf, DroidkilnError } from "../../schemas/errors.ts";
import type { Image } from "../provision/images.ts";
import { DEFAULT_PORT } from "../server/protocol.ts";
import type { Device, ServeSettings } from "./driver.ts";
import { driverOf } from "./drivers.ts";
import { requireFreePort } from "./local-port.ts";
import { forgetDevice, readDevice, registerDevice, withDeviceLock } from "./registry.ts";

const PORTS_TRIED = 1000;

export interface LaunchRequest extends ServeSettings {
  /** Default: the image's name and the first free number. */
  name?: string;
  address: string;
  /** Default: the first free one from 6080. */
  port?: number;
  persistent: boolean;
  /** Permissions to switch off. A persistent device keeps those that it had. */
  denied?: string[];
  /** Where the searches for a default name and port begin. */
  first?: { number: number; port: number };
}

export interface Launched {
  device: Device;
  /** It goes on with the data of an earlier run. */
  resumed: boolean;
}

export function requireDeviceName(name: string): void {
  if (/^[a-z0-9][\w.-]{0,79}$/i.test(name)) return;
  throw new DroidkilnError(
    "USAGE",
    `"${name}" cannot name a device.`,
    "Use up to 80 letters, digits, dots, dashes and underscores, and begin with a letter or digit.",
  );
}

/** Makes way for a device of this name. Returns whether a persistent one is there to come back. */
async function makeWay(home: string, name: string, { manifest }: Image): Promise<boolean> {
  const old = readDevice(home, name);
  if (!old) return false;
  if (await driverOf(old).isAlive(old)) {
    const hint = `Choose another --name, or run \`droidkiln stop ${name}\`.`;
    throw new DroidkilnError("DEVICE_EXISTS", `A device named ${name} is running.`, hint);
  }
  if (!old.persistent) await forgetDevice(home, old);
  else if (old.image !== manifest.id) {
    throw new DroidkilnError(
      "STATE_MISMATCH",
      `${name} keeps data for the image ${old.image}, which does not fit ${manifest.id}.`,
      `\`droidkiln start ${old.image} --name ${name}\` brings it back, and \`droidkiln stop ${name} --remove\` discards it.`,
    );
  }
  return old.persistent;
}

async function launchNamed(
  home: string,
  name: string,
  image: Image,
  request: LaunchRequest,
): Promise<Launched> {
  const { target, id } = image.manifest;
  const driver = driverOf(image.manifest);
  const before = readDevice(home, name);
  const resumed = await makeWay(home, name, image);
  const { address } = request;
  const denied = [...new Set([...((resumed && before?.denied) || []), ...(request.denied ?? [])])];
  const persistent = resumed || request.persistent;
  const startedAt = new Date().toISOString();
  const record = { version: 1, name, target, image: id, persistent, address, startedAt } as const;
  for (let port = request.port ?? request.first?.port ?? DEFAULT_PORT; ; port++) {
    let device: Device | undefined;
    try {
      await requireFreePort(address, port);
      device = await registerDevice(home, { ...record, denied, port }, image.folder);
      await driver.launch(device, image, request);
      return { device, resumed };
    } catch (error) {
      if (device) await driver.stop(device);
      if (device && !resumed) await forgetDevice(home, device);
      const mayMoveOn = request.port === undefined && port < DEFAULT_PORT + PORTS_TRIED;
      if (codeOf(error) !== "PORT_IN_USE" || !mayMoveOn) throw error;
    }
  }
}

/** Gives each request a name and a port of its own to try first, so that all can launch at once. */
export async function spreadOut(
  home: string,
  { manifest }: Image,
  requests: LaunchRequest[],
): Promise<LaunchRequest[]> {
  const spread: LaunchRequest[] = [];
  let [number, port] = [1, DEFAULT_PORT];
  for (const request of requests) {
    const isBusy = (): Promise<boolean> =>
      requireFreePort(request.address, port).then(
        () => false,
        (error: unknown) => codeOf(error) === "PORT_IN_USE",
      );
    while (readDevice(home, `${manifest.name}-${number}`)) number++;
    while (port < DEFAULT_PORT + PORTS_TRIED && (await isBusy())) port++;
    spread.push({ ...request, first: { number: number++, port: port++ } });
  }
  return spread;
}

/** Starts a device's server. Its boot goes on in the background. */
export async function launchDevice(
  home: string,
  image: Image,
  request: LaunchRequest,
): Promise<Launched> {
  for (let number = request.first?.number ?? 1; ; number++) {
    const name = request.name ?? `${image.manifest.name}-${number}`;
    requireDeviceName(name);
    const isTaken = (): boolean =>
      request.name === undefined && readDevice(home, name) !== undefined;
    if (isTaken()) continue;
    const launched = await withDeviceLock(home, name, async () =>
      isTaken() ? undefined : launchNamed(home, name, image, request),
    );
    if (launched) return launched;
  }
}
