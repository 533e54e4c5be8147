import { codeOf, DroidkilnError, reportOf } from "../../schemas/errors.ts";
import { pollUntil } from "../host/deadline.ts";
import { fetchStatus, type Endpoint } from "../server/client.ts";
import type { Facts } from "../server/facts.ts";
import { localUrl, type Condition, type DeviceState } from "../server/protocol.ts";
import type { Device } from "./driver.ts";
import { driverOf } from "./drivers.ts";

/** The server keeps the boot's deadline. These two are for a server that has gone wrong itself. */
const SILENCE_LIMIT_MS = 60_000;
const LONGEST_WAIT_MS = 25 * 3600_000;

export interface Observed extends Omit<Condition, "state"> {
  /** Only a persistent device can be `stopped`. A `dead` one has lost its server. */
  state: DeviceState | "stopped" | "dead" | "unreachable";
  facts?: Facts;
}

export const urlOfDevice = ({ address, port }: Device): string => localUrl(address, port);

/** A dead device's port may be anyone's by now, so its token is sent nowhere. */
export async function endpointOf(device: Device): Promise<Required<Endpoint>> {
  const driver = driverOf(device);
  if (await driver.isAlive(device))
    return { url: urlOfDevice(device), token: await driver.token(device) };
  throw new DroidkilnError(
    "DEVICE_STOPPED",
    `The server of ${device.name} is not running.`,
    `\`droidkiln start ${device.image} --name ${device.name}\` starts it again.`,
  );
}

async function conditionAt(endpoint: Endpoint): Promise<Observed> {
  const { state, progress, error, facts } = await fetchStatus(endpoint);
  return { state, progress, error, facts };
}

export async function observe(device: Device): Promise<Observed> {
  try {
    return await conditionAt(await endpointOf(device));
  } catch (error) {
    if (codeOf(error) === "DEVICE_STOPPED" && device.persistent) return { state: "stopped" };
    const state = codeOf(error) === "DEVICE_STOPPED" ? "dead" : "unreachable";
    return { state, error: reportOf(error) };
  }
}

/** Throws the cause if the boot fails. */
export async function waitForBoot(
  name: string,
  locate: () => Promise<Endpoint>,
  report: (line: string) => void,
): Promise<Observed> {
  let latest: Observed | undefined;
  let endpoint: Endpoint | undefined;
  let heardAt = Date.now();
  let reported = "";
  const ask = async (): Promise<Observed | undefined> => {
    try {
      const condition = await conditionAt((endpoint ??= await locate()));
      heardAt = Date.now();
      return condition;
    } catch (error) {
      if (codeOf(error) === "DEVICE_STOPPED") return { state: "stopping" };
      if (Date.now() - heardAt > SILENCE_LIMIT_MS) throw error;
      // A supervisor may have restarted the server, which then has a new token.
      return (endpoint = undefined);
    }
  };
  const isReady = async (): Promise<boolean> => {
    const { state, progress, error } = (latest = await ask()) ?? {};
    if (error) throw new DroidkilnError(error.code, error.message, error.hint);
    if (state === "stopping") {
      const message = `${name} was stopped, or its server died, before it was ready.`;
      throw new DroidkilnError("DEVICE_STOPPED", message, "Start it again.");
    }
    if (progress && progress !== reported) report((reported = progress));
    return state === "ready";
  };
  if ((await pollUntil(isReady, LONGEST_WAIT_MS)) && latest) return latest;
  throw new DroidkilnError("BOOT_TIMEOUT", `${name} never became ready.`, "Start it again.");
}
