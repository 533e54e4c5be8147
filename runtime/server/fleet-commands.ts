// For a pod or a VM whose devices are a fleet's. Their TLS ports are the usual one and those after it.
import { DroidkilnError } from "../../schemas/errors.ts";
import { FLEET_PORT } from "../../schemas/fleet.ts";
import { MOST_DEVICES } from "../../schemas/vm.ts";
import { drainDevice, ownerEndpoint } from "../fleet/drain.ts";
import { relay } from "../fleet/host/relay.ts";
import { takeMembership } from "./fleet-keys.ts";
import { DEFAULT_ADDRESS } from "./protocol.ts";

function portsFrom(first: number, count = "1"): number[] {
  const length = Number(count);
  if (Number.isInteger(length) && length >= 1 && length <= MOST_DEVICES)
    return Array.from({ length }, (_, index) => first + index);
  throw new DroidkilnError("USAGE", `--count is ${count}.`, `Give 1 to ${MOST_DEVICES}.`);
}

export function relayToDevices(count?: string): Promise<void> {
  const ports = portsFrom(FLEET_PORT, count);
  return relay(() => Promise.resolve(ports));
}

/** Returns whether every lease ended in time. */
export async function drainDevices(timeoutMs: number, count?: string): Promise<boolean> {
  const membership = await takeMembership(DEFAULT_ADDRESS);
  if (!membership)
    throw new DroidkilnError(
      "USAGE",
      "drain needs a fleet's keys.",
      "Set DROIDKILN_FLEET_KEYS_FILE.",
    );
  const { keys, address, port } = membership;
  const deadline = performance.now() + timeoutMs;
  const endpoints = portsFrom(port, count).map((own) => ownerEndpoint(keys, address, own));
  const waitedFor = new Set<string>();
  const tell = (holder: string): void => {
    if (!waitedFor.has(holder)) console.log(`waiting for ${holder} to end its lease`);
    waitedFor.add(holder);
  };
  // A device opens again unless it is asked again, so all are asked until none is held.
  for (;;) {
    const free = await Promise.all(endpoints.map((endpoint) => drainDevice(endpoint, 1000, tell)));
    if (free.every(Boolean)) return true;
    if (performance.now() > deadline) return false;
  }
}
