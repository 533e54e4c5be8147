import { DroidkilnError } from "../../schemas/errors.ts";
import type { Role } from "./protocol.ts";

/** docs/security.md states these. */
export const limits = {
  bodyBytes: 16 * 1024,
  bodyDepth: 64,
  messageBytes: 2 * 1024 * 1024,
  requestMs: 10_000,
  /** To bring the head of the next request, and before the first, to shake hands. */
  idleMs: 120_000,
  connections: 1024,
  requestsPerSecond: 100,
  tunnels: 64,
};

export function limitReached(what: string): Error {
  return new DroidkilnError(
    "LIMIT_REACHED",
    `This device allows ${what}.`,
    "Wait a moment, or close what you no longer use.",
  );
}

/** Each role has an allowance of its own, so strangers and onlookers cannot use up the owner's. */
export class Allowance {
  readonly #seconds = new Map<Role, { start: number; requests: number }>();
  readonly #tunnels = new Map<Role, number>();

  countRequest(role: Role): void {
    const now = performance.now();
    let second = this.#seconds.get(role);
    if (!second || now - second.start >= 1000)
      this.#seconds.set(role, (second = { start: now, requests: 0 }));
    if (++second.requests > limits.requestsPerSecond)
      throw limitReached(`${limits.requestsPerSecond} requests a second`);
  }

  /** Returns the function that gives the tunnel back. */
  takeTunnel(role: Role): () => void {
    const open = (): number => this.#tunnels.get(role) ?? 0;
    if (open() >= limits.tunnels) throw limitReached(`${limits.tunnels} tunnels at a time`);
    this.#tunnels.set(role, open() + 1);
    return () => void this.#tunnels.set(role, open() - 1);
  }
}
