import { setTimeout as sleep } from "node:timers/promises";
import type { FleetKeys } from "../../schemas/fleet.ts";
import type { AgentEndpoint } from "../server/client.ts";
import { changeLease } from "./calls.ts";
import { passageTo } from "./passage.ts";

const ASK_EVERY_MS = 500;
/** One lost answer must not cost a holder its device. */
const MISSED_ANSWERS = 3;

export function ownerEndpoint(keys: FleetKeys, address: string, port: number): AgentEndpoint {
  const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[address] ?? address;
  return passageTo({ host, port }, keys.certificate).endpoint(keys.ownerKey);
}

/** Closes a device to new leases, and waits for its holder to finish. Returns whether none is left. */
export async function drainDevice(
  endpoint: AgentEndpoint,
  timeoutMs: number,
  onWait: (holder: string) => void,
): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  for (let [missed, told] = [0, false]; missed < MISSED_ANSWERS; await sleep(ASK_EVERY_MS)) {
    const status = await changeLease(endpoint, "drain").catch(() => undefined);
    missed = status ? 0 : missed + 1;
    if (!status) continue;
    if (status.holder === undefined) break;
    if (performance.now() > deadline) return false;
    if (!told) onWait(status.holder);
    told = true;
  }
  return true;
}
