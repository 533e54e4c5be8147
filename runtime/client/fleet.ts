// Leasing, which needs Node. That part is loaded only when a fleet is opened.
import type { AcquireOptions, MemberStatus } from "../fleet/protocol.ts";
import type { Device } from "./device.ts";

export type { AcquireOptions, MemberStatus };

/** A clean device that is yours alone. It is reset once it is released. */
export interface LeasedDevice extends Device, AsyncDisposable {
  readonly name: string;
  /** Aborted once the lease is over, also if it was lost. Its reason says why. */
  readonly signal: AbortSignal;
  /** Only for `autoRenew: false`. Rejects with LEASE_LOST if it is too late. */
  renew(): Promise<void>;
  /** What `await using` and `close` do. It never fails. */
  release(): Promise<void>;
}

export interface Fleet {
  readonly name: string;
  /** Waits for a free device. Rejects with LEASE_TIMEOUT if none comes in time. */
  acquire(options?: AcquireOptions): Promise<LeasedDevice>;
  /** Each device's state and holder. */
  status(): Promise<MemberStatus[]>;
}

/**
 * `source` is a connection file, its text, or the name of a fleet whose `pulumi up` ran on this machine.
 * Default: DROIDKILN_FLEET.
 * @example
 * const fleet = await openFleet();
 * await using device = await fleet.acquire();
 */
export async function openFleet(source?: string): Promise<Fleet> {
  return (await import("./fleet-node.ts")).fleetFrom(source);
}
