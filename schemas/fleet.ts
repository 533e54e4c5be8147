// What a fleet's program, its device servers and its clients agree on.
import { join } from "node:path";

/** A fleet's device serves TLS on this port, beside its plain one. DROIDKILN_FLEET_PORT names another. */
export const FLEET_PORT = 6443;

/** The name in every fleet's certificate. A client trusts only its own fleet's, so hosts need none. */
export const FLEET_SERVER_NAME = "droidkiln-fleet";

/** Makes a server a fleet's. It gets them as JSON, in DROIDKILN_FLEET_KEYS or DROIDKILN_FLEET_KEYS_FILE. */
export interface FleetKeys {
  version: 1;
  fleet: string;
  /** Takes leases, and tells who holds a device. */
  leaseKey: string;
  /** Sees screens, states and metrics, and changes nothing. */
  watchKey: string;
  /** As good as the device's own token. */
  ownerKey: string;
  /** Both as PEM. */
  certificate: string;
  privateKey: string;
}

/** Where the machine that ran `pulumi up` has a fleet's two connection files, and a mark of their writing. */
export function connectionFileOf(
  home: string,
  fleet: string,
  kind: "lease" | "watch" | "generation",
): string {
  return join(home, "connections", `${fleet}.${kind}.json`);
}

export const FLEET_NAME = /^[a-z][a-z0-9-]{0,39}$/;

/** A relay's first line. What a login shell prints before it is skipped. */
export const RELAY_GREETING = "droidkiln relay 1\n";
export const RELAY_WINDOW_BYTES = 2 ** 22;
