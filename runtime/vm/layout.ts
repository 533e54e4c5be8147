import { vmPaths } from "../../schemas/vm.ts";

/** Holds no file. It is not the devices' user, so that no device can change its own routes. */
export const NETWORK_USER = "droidkiln-net";

export const hostPaths = {
  units: "/etc/systemd/system",
  command: "/usr/local/sbin/droidkiln-vm",
  bundles: `${vmPaths.programs}/bundles`,
  resolver: `${vmPaths.programs}/resolv.conf`,
  /** The token of the claim whose image is installed. */
  installed: `${vmPaths.programs}/installed.json`,
  /** Only a machine that has this file is ever scrubbed. */
  throwaway: `${vmPaths.programs}/throwaway`,
  /** What the builder was, to tell that a new machine is another. */
  captured: `${vmPaths.programs}/captured.json`,
  madeTokens: `${vmPaths.config}/made-tokens`,
  /** For entries on their way to or from a shared cache. */
  exchange: "/var/cache/droidkiln",
  /** systemd makes these for the units that name them. */
  devices: "/var/lib/droidkiln-devices",
  https: "/var/lib/droidkiln-https",
  /** In memory, and so gone after a boot. */
  run: "/run/droidkiln",
  jobs: "/run/droidkiln-jobs",
  caddyfile: "/run/droidkiln/Caddyfile",
};

export const unitNames = {
  setup: "android-setup.service",
  https: "android-https.service",
  hostKeys: "android-host-keys.service",
};

/** A device's files of this boot. `device` is its number, or `%i`. */
export function devicePaths(
  device: number | string,
): Record<
  "folder" | "environment" | "token" | "fleetKeys" | "network" | "sockets" | "x11",
  string
> {
  const folder = `${hostPaths.run}/${device}`;
  return {
    folder,
    environment: `${folder}/environment`,
    token: `${folder}/token`,
    fleetKeys: `${folder}/fleet-keys`,
    // A link to its namespace, for as long as pasta runs.
    network: `${folder}/network`,
    sockets: `${folder}/sockets`,
    x11: `${folder}/x11`,
  };
}
