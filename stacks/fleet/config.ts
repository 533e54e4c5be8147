import * as pulumi from "@pulumi/pulumi";
import type { DeviceImage } from "../components/device-image.ts";
import { placementFromConfig, placementKeys } from "../providers/fleet/config.ts";
import { invalidFleet, type FleetHostArgs } from "./args.ts";
import { DeviceFleet } from "./device-fleet.ts";

export const fleetKeys = [
  "fleetCount",
  "fleetName",
  "fleetHosts",
  "fleetBatch",
  "fleetDrainTimeout",
  ...placementKeys,
] as const;

export interface FleetOutputs {
  fleetConnection?: pulumi.Output<string>;
  fleetWatchConnection?: pulumi.Output<string>;
  fleetConnectionFile?: pulumi.Output<string>;
}

/** A list of hosts, or SSH hosts with spaces between them, as `pulumi config set` stores them. */
function hostsOf(text: string): FleetHostArgs[] {
  let hosts: unknown = text.split(/\s+/).filter(Boolean);
  try {
    if (/^\s*[[{]/.test(text)) hosts = JSON.parse(text);
  } catch {
    // The parser's message could quote a private key.
    hosts = undefined;
  }
  if (
    Array.isArray(hosts) &&
    hosts.every((host) => typeof host === "string" || host instanceof Object)
  )
    return hosts.map((host: string | FleetHostArgs) =>
      typeof host === "string" ? { ssh: host } : host,
    );
  throw invalidFleet(
    "droidkiln:fleetHosts is not a list of hosts.",
    "docs/fleets.md has an example.",
  );
}

/** The fleet that the stack config asks for, if any. */
export function fleetFromConfig(image: DeviceImage): FleetOutputs {
  const config = new pulumi.Config("droidkiln");
  const [count, hosts] = [config.getNumber("fleetCount"), config.get("fleetHosts")];
  if (count === undefined) {
    const stray = fleetKeys.find((key) => config.get(key) !== undefined);
    if (!stray) return {};
    throw invalidFleet(
      `droidkiln:${stray} needs a count.`,
      "Run `pulumi config set droidkiln:fleetCount N`.",
    );
  }
  const fleet = new DeviceFleet(config.get("fleetName") ?? "ci", {
    ...{ image, count, hosts: hosts === undefined ? undefined : hostsOf(hosts) },
    ...{ batch: config.getNumber("fleetBatch"), drainTimeout: config.get("fleetDrainTimeout") },
    placement: placementFromConfig(),
    bootTimeout: config.get("bootTimeout"),
  });
  return {
    fleetConnection: fleet.connection,
    fleetWatchConnection: fleet.watchConnection,
    fleetConnectionFile: fleet.connectionFile,
  };
}
