import { messageOf } from "../../schemas/errors.ts";
import type { FleetConnection } from "../../schemas/generated/fleet.ts";
import type { AgentEndpoint } from "../server/client.ts";
import { leaseStatus, waitUntilFree } from "./calls.ts";
import { passageTo, type Passage } from "./passage.ts";
import type { LeaseStatus, MemberStatus } from "./protocol.ts";
import { Hop } from "./ssh-hop.ts";

const STATUS_TIMEOUT_MS = 10_000;

export interface Member {
  name: string;
  /** With the connection file's key. */
  endpoint: AgentEndpoint;
  passage: Passage;
  /** Searches share one wait, and none cuts it short: a new connection would cost a handshake. */
  untilFree: () => Promise<LeaseStatus>;
}

/** Nothing is opened until it is used. */
export function membersOf({ devices, key, certificate, sshPrivateKey }: FleetConnection): Member[] {
  const hops = new Map<string, Hop>();
  return devices.map((device) => {
    const host = JSON.stringify(device.ssh);
    if (device.ssh && !hops.has(host)) hops.set(host, new Hop(device.ssh, sshPrivateKey));
    const passage = passageTo(device, certificate, hops.get(host));
    const endpoint = passage.endpoint(key);
    let waiting: Promise<LeaseStatus> | undefined;
    const untilFree = (): Promise<LeaseStatus> =>
      (waiting ??= waitUntilFree(endpoint).finally(() => (waiting = undefined)));
    return { name: device.name, endpoint, passage, untilFree };
  });
}

export function statusOf({ name, endpoint }: Member): Promise<MemberStatus> {
  return leaseStatus(endpoint, STATUS_TIMEOUT_MS).then(
    (status) => ({ name, ...status }),
    (error: unknown) => ({ name, state: "unreachable", problem: messageOf(error) }),
  );
}
