// The tools with which an agent on stdio chooses, starts and stops its device.
import { setTimeout as sleep } from "node:timers/promises";
import { listAdbDevices } from "../../runtime/actions/adb-device.ts";
import type { Permission } from "../../runtime/actions/contract.ts";
import { AVD_PREFIX } from "../../runtime/client/avd-name.ts";
import { ownDeviceNames } from "../../runtime/client/known-devices.ts";
import type { Device } from "../../runtime/devices/driver.ts";
import { findDevice } from "../../runtime/devices/registry.ts";
import { observe } from "../../runtime/devices/status.ts";
import { stopDevice } from "../../runtime/devices/stop.ts";
import type { CurrentDevice } from "../../runtime/mcp/current-device.ts";
import type { OwnTool } from "../../runtime/mcp/server.ts";
import type { Fields } from "../../schemas/actions/definition.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { homeFolder } from "../../schemas/home.ts";
import { devices, type Listed } from "../commands/devices.ts";
import { images } from "../commands/images.ts";
import { start } from "../commands/start.ts";

/** Agents give up on a tool after a minute, and a first boot may take far longer. */
const BOOT_WAIT_MS = 45_000;
const POLL_MS = 200;
const MOST_STARTED = 4;

function toolWith(
  name: string,
  description: string,
  argument: string,
  run: (value: string, signal: AbortSignal) => Promise<string>,
): OwnTool {
  const properties = { [argument]: { type: "string" } };
  const valueIn = ({ [argument]: value }: Fields): string => {
    if (typeof value === "string" && value) return value;
    throw new DroidkilnError(
      "BAD_ARGUMENTS",
      `${name} needs \`${argument}\`.`,
      "`devices` lists them.",
    );
  };
  return {
    ...{ name, description, inputSchema: { type: "object", properties, required: [argument] } },
    run: (args, signal) => run(valueIn(args), signal),
  };
}

async function awaitBoot(name: string, signal: AbortSignal): Promise<string> {
  const [device, end] = [await findDevice(homeFolder(), name), Date.now() + BOOT_WAIT_MS];
  for (;;) {
    const { state, progress = "", error } = await observe(device);
    if (error) throw new DroidkilnError(error.code, error.message, error.hint);
    if (state !== "starting") return `Using ${name}, which is ${state}.`;
    if (Date.now() > end)
      return `${name} is still starting (${progress}). useDevice waits further.`;
    await sleep(POLL_MS, undefined, { signal });
  }
}

async function everything(): Promise<string> {
  const attached = await listAdbDevices().catch(() => []);
  const lines = attached.map(({ serial, state, model = "" }) => `${serial}  ${state}  ${model}`);
  const adb = `Seen by adb:\n${lines.join("\n") || "(none)"}`;
  return [(await devices()).text, adb, (await images()).text].join("\n\n");
}

export function deviceTools(current: CurrentDevice, denied: Permission[]): OwnTool[] {
  // Whole records, since a name may pass to someone else's device.
  const started = new Map<string, Device>();
  let starting = 0;

  async function use(name: string, signal: AbortSignal): Promise<string> {
    const isOwn = ownDeviceNames().includes(name);
    await current.use(isOwn || name.startsWith(AVD_PREFIX) ? { device: name } : { serial: name });
    return isOwn ? awaitBoot(name, signal) : `Using ${name}.`;
  }

  async function startOne(image: string, signal: AbortSignal): Promise<string> {
    if (started.size + starting >= MOST_STARTED) {
      const message = `An agent may have ${MOST_STARTED} devices of its own at a time.`;
      throw new DroidkilnError(
        "LIMIT_REACHED",
        message,
        `Stop one of: ${[...started.keys()].join(", ")}.`,
      );
    }
    starting++;
    const { json } = await start(image, { wait: false, deny: denied }).finally(() => starting--);
    const [listed] = json as [Listed];
    started.set(listed.name, { version: 1, ...listed });
    return use(listed.name, signal);
  }

  async function stopOne(name: string): Promise<string> {
    const device = started.get(name);
    if (!device) {
      const hint = `Its owner can run \`droidkiln stop ${name}\`.`;
      throw new DroidkilnError("FORBIDDEN", `startDevice did not start ${name}.`, hint);
    }
    await stopDevice(homeFolder(), device, { remove: true });
    started.delete(name);
    return `${name} is stopped.`;
  }

  return [
    {
      name: "devices",
      description: "Lists the devices, and the images that can be started.",
      inputSchema: { type: "object", properties: {} },
      annotations: { readOnlyHint: true },
      run: everything,
    },
    toolWith("useDevice", "Chooses a device by its name or adb serial.", "name", use),
    toolWith(
      "startDevice",
      "Starts a fresh device and uses it. It runs until stopped.",
      "image",
      startOne,
    ),
    toolWith("stopDevice", "Stops and discards a device that startDevice made.", "name", stopOne),
  ];
}
