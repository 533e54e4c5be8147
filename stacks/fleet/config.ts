import type * as pulumi from "@pulumi/pulumi";
import type { DeviceImage } from "../components/device-image.ts";
import { configCount, configItems, configText, configVerbatim } from "../config-values.ts";
import { invalidFleet, type FleetHostArgs } from "./args.ts";
import { DeviceFleet } from "./device-fleet.ts";
import { placementFromConfig, placementKeys } from "./placement-config.ts";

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

/** `pulumi config set --path` stores 1.5 as text. */
function withNumbers(host: object): FleetHostArgs {
  const entries = Object.entries(host).map(([key, value]: [string, unknown]) => {
    const isNumeral = typeof value === "string" && /^\d+(\.\d+)?$/.test(value);
    return [key, isNumeral && ["count", "overcommit"].includes(key) ? Number(value) : value];
  });
  return Object.fromEntries(entries) as FleetHostArgs;
}

/** A host that is only a text is an SSH host. */
export function hostsFromConfig(): FleetHostArgs[] | undefined {
  return configItems("fleetHosts", /[\s,]+/)?.map((host) => {
    if (typeof host === "string") return { ssh: host };
    if (host instanceof Object && !Array.isArray(host)) return withNumbers(host);
    throw invalidFleet(
      "droidkiln:fleetHosts is not a list of hosts.",
      "docs/fleets.md has an example.",
    );
  });
}

/** The fleet that the stack config asks for, if any. */
export function fleetFromConfig(image: DeviceImage): FleetOutputs {
  const count = configCount("fleetCount");
  if (count === undefined) {
    const stray = fleetKeys.find((key) => configVerbatim(key) !== undefined);
    if (!stray) return {};
    throw invalidFleet(
      `droidkiln:${stray} needs a count.`,
      "Run `pulumi config set droidkiln:fleetCount N`.",
    );
  }
  const fleet = new DeviceFleet(configText("fleetName") ?? "ci", {
    image,
    count,
    hosts: hostsFromConfig(),
    batch: configCount("fleetBatch"),
    drainTimeout: configText("fleetDrainTimeout"),
    placement: placementFromConfig(),
    bootTimeout: configText("bootTimeout"),
  });
  return {
    fleetConnection: fleet.connection,
    fleetWatchConnection: fleet.watchConnection,
    fleetConnectionFile: fleet.connectionFile,
  };
}
