// Finds the device that a command, the MCP server or a program means.
import { codeOf, DroidkilnError } from "../../schemas/errors.ts";
import type { Endpoint } from "../server/client.ts";
import { AVD_PREFIX, FIRST_AVD } from "./avd-name.ts";
import type { Device } from "./device.ts";
import { findOwnDevice, ownDeviceNames } from "./known-devices.ts";
import { connectTo } from "./node.ts";

/** At most one of `device`, `url` and `serial`. */
export interface DeviceChoice {
  /** A name in `droidkiln devices`: one that `start` made, or an emulator such as avd:5554. */
  device?: string;
  /** Any device's server. */
  url?: string;
  /** Default: DROIDKILN_TOKEN_FILE or DROIDKILN_TOKEN. */
  tokenFile?: string;
  /** Any device that adb sees. */
  serial?: string;
}

/** `choice` finds this very device again. */
export type OpenedDevice = Device & { choice: DeviceChoice };

function misuse(message: string): Error {
  return new DroidkilnError("USAGE", message, "Name one device, or give --url with --token-file.");
}

/** What the caller names, or else what the environment does. */
export function chosenDevice({ device, url, tokenFile, serial }: DeviceChoice): DeviceChoice {
  const { DROIDKILN_URL, DROIDKILN_DEVICE, ANDROID_SERIAL } = process.env;
  const named = [device, url, serial].filter((value) => value !== undefined);
  if (named.length > 1) throw misuse("Name the device in one way only.");
  // An unset shell variable must not come to mean whichever device is there.
  if (named.includes("")) throw misuse("The device's name is empty.");
  if (named.length === 0 && DROIDKILN_URL) return { url: DROIDKILN_URL, tokenFile };
  if (tokenFile !== undefined && url === undefined) throw misuse("--token-file needs --url.");
  if (named.length > 0) return { device, url, tokenFile, serial };
  return DROIDKILN_DEVICE ? { device: DROIDKILN_DEVICE } : { serial: ANDROID_SERIAL || undefined };
}

export async function endpointAt(url: string, tokenFile?: string): Promise<Endpoint> {
  const { parseServerUrl } = await import("../server/addresses.ts");
  const { readToken, suppliedToken } = await import("../server/token.ts");
  const token = await (tokenFile === undefined ? suppliedToken() : readToken(tokenFile));
  if (!token) throw misuse("A device's URL needs its token.");
  return { url: parseServerUrl(url), token };
}

/** An emulator whose gRPC is off cannot be found, so `enableGrpc` has a default of its own. */
export function choiceFor(action: string, wanted: DeviceChoice): DeviceChoice {
  const isOpen = action === "enableGrpc" && !Object.values(chosenDevice(wanted)).some(Boolean);
  return isOpen ? { device: FIRST_AVD } : wanted;
}

/** adb can do more than gRPC, but nothing with Vega, which it may list too. */
async function onlyOtherDevice(): Promise<DeviceChoice> {
  const { listEmulators } = await import("../actions/emulators/discovery.ts");
  const { listAdbDevices } = await import("../actions/adb-device.ts");
  const found = await listAdbDevices().catch((error: unknown) => {
    if (codeOf(error) === "ADB_SERVER_ABSENT") return [];
    throw error;
  });
  const emulators = await listEmulators();
  const vegas = emulators.filter(({ isVega }) => isVega);
  const serials = found
    .map(({ serial }) => serial)
    .filter((serial) => !vegas.some(({ consolePort }) => serial === `emulator-${consolePort}`));
  const avds = (serials.length > 0 ? vegas : emulators).map(({ name }) => name);
  const all = [...serials, ...avds];
  if (all.length > 1) {
    const message = `There are ${all.length} devices: ${all.join(", ")}.`;
    const hint = `Name one with --serial${avds.length > 0 ? ", or an avd: with --device" : ""}.`;
    throw new DroidkilnError("DEVICE_AMBIGUOUS", message, hint);
  }
  if (all.length > 0) return { serial: serials[0], device: avds[0] };
  const hint =
    "`droidkiln start IMAGE` starts one. A phone must show in `adb devices`, and Vega needs `droidkiln enable-grpc`.";
  throw new DroidkilnError("DEVICE_NOT_FOUND", "There is no device.", hint);
}

/** By default the only device that `start` made, or if it made none, the only other one. */
export async function openDevice(wanted: DeviceChoice = {}): Promise<OpenedDevice> {
  const choice = chosenDevice(wanted);
  if (choice.url !== undefined)
    return { ...connectTo(await endpointAt(choice.url, choice.tokenFile)), choice };
  if (choice.device?.startsWith(AVD_PREFIX)) {
    const { name, ...device } = await (await import("./adb.ts")).openAvd(choice.device);
    return { ...device, choice: { device: name } };
  }
  if (choice.device !== undefined || (!choice.serial && ownDeviceNames().length > 0)) {
    const own = await findOwnDevice(choice.device);
    return { ...connectTo(own, own.transport), choice: { device: own.name } };
  }
  const { serial } = choice;
  if (serial === undefined) return openDevice(await onlyOtherDevice());
  return { ...(await (await import("./adb.ts")).openAdb(serial)), choice: { serial } };
}
