import { readFile } from "node:fs/promises";
import { DroidkilnError } from "../../schemas/errors.ts";
import { FLEET_PORT, type FleetKeys } from "../../schemas/fleet.ts";
import { parseAddress, parsePort } from "./addresses.ts";

/** What makes a server a fleet's. */
export interface Membership {
  keys: FleetKeys;
  /** Of its TLS port. */
  address: string;
  port: number;
}

function parseKeys(text: string): FleetKeys {
  let keys: Partial<FleetKeys> = {};
  try {
    keys = Object(JSON.parse(text)) as typeof keys;
  } catch {
    // The parser's message would quote a secret.
  }
  const { version, fleet, leaseKey, watchKey, ownerKey, certificate, privateKey } = keys;
  const secrets = [leaseKey, watchKey, ownerKey, certificate, privateKey];
  const isSecret = (value: unknown): boolean => typeof value === "string" && value.length >= 16;
  if (version === 1 && fleet && secrets.every(isSecret)) return keys as FleetKeys;
  throw new DroidkilnError(
    "FLEET_KEYS_INVALID",
    "The fleet's keys are damaged, or come from a newer droidkiln.",
    "Run `pulumi up` on the fleet's stack, with an image that the same droidkiln built.",
  );
}

/** The keys are taken out of the environment, so that no child inherits them. */
export async function takeMembership(defaultAddress: string): Promise<Membership | undefined> {
  const { DROIDKILN_FLEET_KEYS: given, DROIDKILN_FLEET_KEYS_FILE: file } = process.env;
  const { DROIDKILN_FLEET_ADDRESS: address, DROIDKILN_FLEET_PORT: port } = process.env;
  delete process.env.DROIDKILN_FLEET_KEYS;
  delete process.env.DROIDKILN_FLEET_KEYS_FILE;
  const text = file ? await readFile(file, "utf8") : given;
  if (text === undefined) return undefined;
  return {
    keys: parseKeys(text),
    address: parseAddress(address || defaultAddress),
    port: port ? parsePort(port) : FLEET_PORT,
  };
}
