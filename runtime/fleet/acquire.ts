import { randomInt } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { finishesWithin } from "../host/deadline.ts";
import { requestLease } from "./calls.ts";
import type { Member } from "./members.ts";
import { Lease } from "./lease.ts";
import {
  DEFAULT_TTL_SECONDS,
  LONGEST_HOLDER,
  LONGEST_TTL_SECONDS,
  type AcquireOptions,
} from "./protocol.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const LONGEST_TIMEOUT_MS = 24 * 3600_000;
/** So that a fleet with many free devices is not asked all over. */
const STAGGER_MS = 25;
const RETRY_MS = 1000;
/** A device that hangs holds up the others no longer than this. */
const TURN_MS = 2000;
/** Waiting mends none of these. */
const REFUSALS = ["UNAUTHORIZED", "FORBIDDEN", "BAD_REQUEST", "FLEET_REFUSED"];

function defaultHolder(): string {
  const { CI_JOB_URL, BUILD_URL, GITHUB_REPOSITORY, GITHUB_RUN_ID, GITHUB_JOB } = process.env;
  const github = GITHUB_RUN_ID && [GITHUB_REPOSITORY, GITHUB_RUN_ID, GITHUB_JOB].join(" ");
  const holder = CI_JOB_URL || github || BUILD_URL || `${hostname()}, process ${process.pid}`;
  return holder.slice(-LONGEST_HOLDER);
}

function requireSpan(name: string, value: number, least: number, most: number): void {
  if (value >= least && value <= most) return;
  const hint = `Give milliseconds, from ${least} to ${most}.`;
  throw new DroidkilnError("USAGE", `\`${name}\` cannot be ${String(value)}.`, hint);
}

/** The search for one free device. It waits at all of them, and asks one at a time for its lease. */
class Search {
  readonly #over = new AbortController();
  readonly #problems = new Map<string, unknown>();
  readonly #count: number;
  readonly #take: (member: Member) => Promise<Lease>;
  #turn: Promise<unknown> = Promise.resolve();
  #found: Lease | undefined;

  constructor(count: number, take: (member: Member) => Promise<Lease>) {
    this.#count = count;
    this.#take = take;
    setMaxListeners(0, this.#over.signal);
  }

  get problems(): unknown[] {
    return [...this.#problems.values()];
  }

  get isRefused(): boolean {
    const refusals = this.problems.filter((error) => REFUSALS.includes(codeOf(error) ?? ""));
    return refusals.length === this.#count;
  }

  async result(): Promise<Lease | undefined> {
    await once(this.#over.signal, "abort");
    return this.#found;
  }

  end(): void {
    this.#over.abort();
  }

  async watch(member: Member, delayMs: number): Promise<void> {
    const { signal } = this.#over;
    for (let pause = delayMs; ;) {
      await sleep(pause, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) return;
      try {
        const { state } = await member.untilFree();
        if (state !== "free") this.#problems.delete(member.name);
        if (state === "free") await this.#inTurn(member);
        pause = 0;
      } catch (error) {
        if (this.#over.signal.aborted) return;
        if (codeOf(error) === "DEVICE_BUSY") this.#problems.delete(member.name);
        else this.#problems.set(member.name, error);
        if (this.isRefused) this.end();
        pause = codeOf(error) === "DEVICE_BUSY" ? 0 : RETRY_MS;
      }
    }
  }

  #inTurn(member: Member): Promise<void> {
    const isOver = (): boolean => this.#over.signal.aborted;
    const before = this.#turn;
    const attempt = before.then(async () => {
      if (isOver()) return;
      const lease = await this.#take(member);
      if (isOver()) return lease.release();
      this.#found = lease;
      this.end();
    });
    this.#turn = before.then(() => finishesWithin(attempt, TURN_MS));
    return attempt;
  }
}

function timedOut(fleet: string, count: number, problems: unknown[], timeoutMs: number): Error {
  const silent = ` ${problems.length} of them could not be asked. ${messageOf(problems[0])}`;
  return new DroidkilnError(
    "LEASE_TIMEOUT",
    `None of the ${count} devices of ${fleet} came free in ${formatDuration(timeoutMs)}.${problems.length > 0 ? silent : ""}`,
    "`droidkiln fleet` shows who holds them. Wait longer, or raise the fleet's count.",
  );
}

export async function acquire(
  fleet: string,
  members: Member[],
  options: AcquireOptions,
): Promise<Lease> {
  const { holder = defaultHolder(), timeoutMs = DEFAULT_TIMEOUT_MS, signal } = options;
  const { ttlMs = DEFAULT_TTL_SECONDS * 1000, autoRenew = true } = options;
  requireSpan("timeoutMs", timeoutMs, 1, LONGEST_TIMEOUT_MS);
  requireSpan("ttlMs", ttlMs, 1000, LONGEST_TTL_SECONDS * 1000);
  signal?.throwIfAborted();
  if (members.length === 0)
    throw new DroidkilnError("FLEET_EMPTY", `${fleet} has no device.`, "Raise the fleet's count.");

  const search = new Search(members.length, async ({ name, endpoint, passage }) => {
    const { token } = await requestLease(endpoint, { holder, ttlSeconds: ttlMs / 1000 });
    return new Lease(name, passage, token);
  });
  const end = (): void => search.end();
  const timer = setTimeout(end, timeoutMs);
  signal?.addEventListener("abort", end);
  const first = randomInt(members.length);
  for (const [index, member] of members.entries())
    void search.watch(member, ((index + first) % members.length) * STAGGER_MS);
  const lease = await search.result();
  clearTimeout(timer);
  signal?.removeEventListener("abort", end);

  if (lease && autoRenew) void lease.keepRenewed(ttlMs);
  if (lease) return lease;
  signal?.throwIfAborted();
  const { problems, isRefused } = search;
  throw isRefused ? problems[0] : timedOut(fleet, members.length, problems, timeoutMs);
}
