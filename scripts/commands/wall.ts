import { existsSync } from "node:fs";
import type { Whereabouts } from "../../runtime/devices/locate.ts";
import { openInBrowser } from "../../runtime/devices/open-browser.ts";
import { isFleetDevice, listDevices } from "../../runtime/devices/registry.ts";
import { knownFleets, readConnection } from "../../runtime/fleet/connection.ts";
import { parsePort } from "../../runtime/server/addresses.ts";
import type { FleetConnection } from "../../schemas/generated/fleet.ts";
import { homeFolder } from "../../schemas/home.ts";
import { say, type Outcome } from "../cli/outcome.ts";

interface WallOptions extends Whereabouts {
  ssh?: string;
  port?: string;
  print?: boolean;
}

/** A device's name wins over a fleet's. With no name, a device that is no fleet's wins over one found here. */
async function meansFleet(home: string, name?: string): Promise<boolean> {
  const [devices, fleets] = await Promise.all([listDevices(home), knownFleets(home)]);
  if (name === undefined)
    return (
      Boolean(process.env.DROIDKILN_FLEET) || (fleets.length > 0 && devices.every(isFleetDevice))
    );
  if (devices.some((device) => device.name === name)) return false;
  return fleets.includes(name) || name.includes("/") || (name.includes(".") && existsSync(name));
}

/** The machine that made a fleet may see its screens, whichever of its files it is given. */
async function bestConnection(home: string, source?: string): Promise<FleetConnection> {
  const given = await readConnection(home, source, "watch");
  const own = await readConnection(home, given.name, "watch").catch(() => undefined);
  return own?.certificate === given.certificate ? own : given;
}

/** Shows a fleet's wall until Ctrl-C. Returns nothing if `view` means one device. */
export async function viewFleet(
  name: string | undefined,
  options: WallOptions,
): Promise<Outcome | undefined> {
  const [home, { url: given, tokenFile, ssh, port, print }] = [homeFolder(), options];
  if ((given ?? tokenFile ?? ssh) !== undefined || !(await meansFleet(home, name)))
    return undefined;
  const connection = await bestConnection(home, name);
  const { serveWall } = await import("../../runtime/fleet/wall-server.ts");
  const { url, link } = await serveWall(connection, port === undefined ? 0 : parsePort(port));
  const opened = !print && (await openInBrowser(link));
  say(
    `${url} shows ${connection.name} until you press Ctrl-C.${opened ? "" : " This link signs in once:"}`,
  );
  return {
    json: { url, fleet: connection.name, opened, link: opened ? undefined : link },
    text: opened ? "" : link,
  };
}
