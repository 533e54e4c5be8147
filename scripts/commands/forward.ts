import { Forwarding, type ForwardedPorts } from "../../runtime/devices/forwarding.ts";
import { locateDevice, type Whereabouts } from "../../runtime/devices/locate.ts";
import { waitForBoot } from "../../runtime/devices/status.ts";
import { parsePort } from "../../runtime/server/addresses.ts";
import { fetchStatus } from "../../runtime/server/client.ts";
import { noDisplay } from "../../runtime/server/errors.ts";
import { DEFAULT_ADDRESS } from "../../runtime/server/protocol.ts";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { homeFolder } from "../../schemas/home.ts";
import { say, table, type Outcome } from "../cli/outcome.ts";
import { StatusLine } from "../cli/status-line.ts";

interface ForwardOptions extends Whereabouts {
  tcp?: string[];
  vncPort?: string;
  adbServerPort?: string;
  adbPort?: string;
  unguarded?: boolean;
}

const optionalPort = (text?: string): number | undefined =>
  text === undefined ? undefined : parsePort(text);

function parsePair(text: string): { local: number; guest: number } {
  const [, local, guest = ""] = /^(?:(.*):)?(.*)$/s.exec(text) ?? [];
  return { local: optionalPort(local) ?? 0, guest: parsePort(guest) };
}

function adbRows({ adb }: ForwardedPorts): string[][] {
  if (!adb) return [["adb", "is not on PATH: install it, or pass --adb-port"]];
  const { serial, serverPort } = adb;
  if (serverPort === undefined) {
    return [
      ["adb", `adb connect ${serial}`],
      ["", "Whoever can reach your adb server can then drive the device."],
    ];
  }
  return [
    ["adb", `export ANDROID_ADB_SERVER_PORT=${serverPort} ANDROID_SERIAL=${serial}`],
    ["Appium", `"appium:adbPort": ${serverPort}, "appium:udid": "${serial}"`],
  ];
}

function describe(ports: ForwardedPorts): string {
  const rows = [
    ...adbRows(ports),
    ...(ports.vncPort === undefined ? [] : [["VNC", `${DEFAULT_ADDRESS}:${ports.vncPort}`]]),
    ...ports.tcp.map(({ local, guest }) => [`port ${guest}`, `${DEFAULT_ADDRESS}:${local}`]),
  ];
  return table(rows.map((row) => ["", ...row]));
}

/** Prints the ports, and then goes on until it is interrupted or the device is gone. */
export async function forward(name: string | undefined, options: ForwardOptions): Promise<Outcome> {
  const { unguarded = false } = options;
  const wanted = {
    tcp: (options.tcp ?? []).map(parsePair),
    vncPort: optionalPort(options.vncPort),
    adbServerPort: optionalPort(options.adbServerPort),
    adbPort: optionalPort(options.adbPort),
  };
  if (wanted.adbPort !== undefined && wanted.adbServerPort !== undefined)
    throw new DroidkilnError("USAGE", "--adb-port replaces --adb-server-port.", "Give only one.");
  const endpoint = await locateDevice(homeFolder(), name, options);
  const { name: device, display } = await fetchStatus(endpoint);
  const hasDisplay = display !== "none";
  if (!hasDisplay && wanted.vncPort !== undefined) throw noDisplay();
  const forwarding = new Forwarding(endpoint, { ...wanted, hasDisplay, unguarded, report: say });

  const status = new StatusLine();
  const report = (line: string): void => status.update(`${device}: ${line}`);
  await waitForBoot(device, () => Promise.resolve(endpoint), report).finally(() => status.clear());
  process.once("exit", () => forwarding.close());
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(0));
  const ports = await forwarding.open().catch((error: unknown) => {
    forwarding.close();
    throw error;
  });
  void forwarding.untilGone().then((cause) => {
    say(`${device} is gone. ${messageOf(cause)}`);
    process.exit(1);
  });
  const who = unguarded ? "anyone on this host" : "your own programs";
  return {
    json: { device, ...ports },
    text: `These ports lead ${who} to ${device}, until you press Ctrl-C:\n\n${describe(ports)}`,
  };
}
