// What a fleet's device and its clients say of leases. It imports nothing of Node.
import type { ErrorReport } from "../../schemas/errors.ts";
import type { DeviceState } from "../server/protocol.ts";

export const DEFAULT_TTL_SECONDS = 120;
export const LONGEST_TTL_SECONDS = 24 * 3600;
export const LONGEST_HOLDER = 200;
/** `/api/lease/wait` answers within this, free or not. */
export const LONGEST_WAIT_MS = 20_000;

export interface LeaseRequest {
  /** Who asks, for people to read. */
  holder: string;
  /** How long the lease lasts after each renewal. */
  ttlSeconds?: number;
}

export interface GrantedLease {
  /** Stands in for the device's token while the lease lasts. */
  token: string;
  ttlSeconds: number;
}

/** Only a `free` device can be leased. A `draining` one is about to be replaced. */
export type LeaseState = "free" | "held" | "resetting" | "draining" | Exclude<DeviceState, "ready">;

export interface LeaseStatus {
  state: LeaseState;
  image: string;
  holder?: string;
  /** Spans, as the clocks of two machines differ. */
  heldSeconds?: number;
  expiresInSeconds?: number;
  /** The latest crash, stall or failed boot. The lease key is not told. */
  failure?: ErrorReport;
}

/** A device as its fleet's client sees it. */
export interface MemberStatus extends Partial<Omit<LeaseStatus, "state">> {
  name: string;
  state: LeaseState | "unreachable";
  /** Why it is unreachable. */
  problem?: string;
}

export interface AcquireOptions {
  /** Shown to whoever looks at the fleet. Default: the CI job, or this host and process. */
  holder?: string;
  /** How long to wait for a free device. Default: 10 minutes. */
  timeoutMs?: number;
  /** How long the lease lasts after each renewal. Default: 2 minutes. */
  ttlMs?: number;
  /** Renews the lease for as long as this process lives. Default: true. */
  autoRenew?: boolean;
  /** Ends the wait. */
  signal?: AbortSignal;
}

export interface WallStatus {
  name: string;
  devices: MemberStatus[];
}
