import { availableParallelism } from "node:os";
import { remarksOn } from "../../runtime/actions/handlers/state.ts";
import type { Device } from "../../runtime/devices/driver.ts";
import {
  launchDevice,
  requireDeviceName,
  spreadOut,
  type Launched,
  type LaunchRequest,
} from "../../runtime/devices/launch.ts";
import {
  endpointOf,
  urlOfDevice,
  waitForBoot,
  type Observed,
} from "../../runtime/devices/status.ts";
import { stopDevice } from "../../runtime/devices/stop.ts";
import { findImage, type Image } from "../../runtime/provision/images.ts";
import { parseDenied } from "../../runtime/server/actions/permissions.ts";
import { parseAddress, parsePort } from "../../runtime/server/addresses.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatDuration, optionalDuration } from "../../schemas/sizes.ts";
import { table, withNote, type Outcome } from "../cli/outcome.ts";
import { StatusLine } from "../cli/status-line.ts";
import { listing } from "./devices.ts";

const MOST_AT_ONCE = 256;

interface StartOptions {
  name?: string;
  count?: string;
  port?: string;
  listen?: string;
  persistent?: boolean;
  cold?: boolean;
  deny?: string[];
  wait: boolean;
  bootTimeout?: string;
}

/** Several devices take numbered names and consecutive ports. */
function requestsOf(options: StartOptions): LaunchRequest[] {
  const { name, count = "1", port, persistent = false, bootTimeout } = options;
  if (!/^[1-9]\d*$/.test(count) || Number(count) > MOST_AT_ONCE) {
    const hint = `Give a whole number from 1 to ${MOST_AT_ONCE}.`;
    throw new DroidkilnError("USAGE", `"${count}" is not a count of devices.`, hint);
  }
  if (name !== undefined) requireDeviceName(name);
  return Array.from({ length: Number(count) }, (_, index) => ({
    name: name === undefined || count === "1" ? name : `${name}-${index + 1}`,
    address: parseAddress(options.listen),
    port: port === undefined ? undefined : parsePort(String(parsePort(port) + index)),
    persistent,
    cold: options.cold,
    denied: parseDenied(options.deny ?? []),
    bootTimeoutMs: optionalDuration(bootTimeout),
  }));
}

function howToUse([first, ...others]: Device[], { manifest }: Image): string {
  const name = first?.name ?? "";
  const stopping = first?.persistent ? "stop it and keep its data" : "stop it and discard its data";
  const commands = [
    ...(manifest.display === "none" ? [] : [[`view ${name}`, "see it and use it in a browser"]]),
    [`forward ${name}`, "reach it with adb, Appium or a VNC client"],
    others.length > 0 ? ["stop --all", "stop every device"] : [`stop ${name}`, stopping],
  ];
  return table(commands.map(([words = "", purpose = ""]) => [`  droidkiln ${words}`, purpose]));
}

/** A few at a time. On a failure, `launched` has all those that did start. */
async function launchAll(
  home: string,
  image: Image,
  requests: LaunchRequest[],
  launched: Launched[],
): Promise<void> {
  const queue = await spreadOut(home, image, requests);
  const errors: unknown[] = [];
  const work = async (): Promise<void> => {
    for (let next = queue.shift(); next && errors.length === 0; next = queue.shift()) {
      await launchDevice(home, image, next).then(
        (one) => launched.push(one),
        (error: unknown) => errors.push(error),
      );
    }
  };
  await Promise.all(Array.from({ length: 2 * availableParallelism() }, work));
  launched.sort((a, b) => a.device.name.localeCompare(b.device.name, "en", { numeric: true }));
  if (errors.length > 0) throw errors[0];
}

/** Starts all the devices, or leaves none of them running. */
export async function start(reference: string, options: StartOptions): Promise<Outcome> {
  const [home, began, requests] = [homeFolder(), performance.now(), requestsOf(options)];
  const image = await findImage(home, reference);
  const status = new StatusLine();
  const launched: Launched[] = [];
  const seen = new Map<Device, Observed>();
  let failed: Device | undefined;
  const boot = async ({ device }: Launched): Promise<void> => {
    const report = (line: string): void => {
      // One device speaks at a time, or a plain log would get a line for every poll.
      if (!failed && device === booting[0]) status.update(`${device.name}: ${line}`);
    };
    const observed = await waitForBoot(device.name, () => endpointOf(device), report).catch(
      (error: unknown) => {
        failed ??= device;
        throw error;
      },
    );
    seen.set(device, observed);
    booting.splice(booting.indexOf(device), 1);
  };
  const booting: Device[] = [];
  try {
    await launchAll(home, image, requests, launched);
    booting.push(...launched.map(({ device }) => device));
    if (options.wait) await Promise.all(launched.map(boot));
  } catch (error) {
    const stops = launched.map(({ device, resumed }) =>
      stopDevice(home, device, { remove: !resumed, keepLogs: device === failed }),
    );
    const stopped = await Promise.allSettled(stops);
    const culprit = stopped[launched.findIndex(({ device }) => device === failed)];
    if (culprit?.status !== "fulfilled" || !culprit.value.logs) throw error;
    throw withNote(error, `The logs are in ${culprit.value.logs}.`);
  } finally {
    status.clear();
  }

  const devices = launched.map(({ device }) => device);
  const took = formatDuration(performance.now() - began);
  const lines = launched.map(({ device, resumed }) => {
    const state = options.wait ? `ready after ${took}` : "booting";
    return `${device.name} is ${state}, at ${urlOfDevice(device)}${resumed ? ", with the data that it kept" : ""}.`;
  });
  const remarks = new Set(
    [...seen.values()].flatMap(({ facts }) => (facts ? remarksOn(facts) : [])),
  );
  return {
    json: devices.map((device) => listing(device, seen.get(device) ?? { state: "starting" })),
    text: [...lines, ...remarks, "", howToUse(devices, image)].join("\n"),
  };
}
