import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { DroidkilnError, messageOf, reportOf } from "../../../schemas/errors.ts";
import type { ApplyRequest, HostRequest } from "../../../schemas/fleet-host.ts";
import type { FleetKeys } from "../../../schemas/fleet.ts";
import { formatDuration } from "../../../schemas/sizes.ts";
import { pollUntil } from "../../host/deadline.ts";
import type { Image } from "../../provision/images.ts";
import type { AgentEndpoint } from "../../server/client.ts";
import { leaseStatus } from "../calls.ts";
import { drainDevice, ownerEndpoint } from "../drain.ts";
import type { FleetRunner, Slot, Version, WantedSlot } from "./runner.ts";

/** New devices take nobody's place, so more of them may boot at once. */
const LEAST_NEW_AT_ONCE = 4;
const SILENCE_LIMIT_MS = 90_000;
/** The server keeps the boot's deadline, which is at most this by default. */
const LONGEST_BOOT_MS = 3600_000;

export function versionOf({ listen, place }: HostRequest, { folder, manifest }: Image): Version {
  return { image: manifest.id, builtAt: manifest.createdAt, source: folder, listen, place };
}

/** Runs the work `width` at a time. After a failure it starts no more, and throws when all is quiet. */
async function untilFailure<T>(
  items: T[],
  width: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const failures: unknown[] = [];
  await pLimit(width).map(items, async (item) => {
    if (failures.length === 0) await work(item).catch((error: unknown) => failures.push(error));
  });
  if (failures.length > 0) throw failures[0];
}

/** Brings one host's devices to what a request asks for, and touches none that is so already. */
export class Rollout {
  readonly #runner: FleetRunner;
  readonly #request: ApplyRequest;
  readonly #report: (line: string) => void;

  constructor(runner: FleetRunner, request: ApplyRequest, report: (line: string) => void) {
    this.#runner = runner;
    this.#request = request;
    this.#report = report;
  }

  async run(wanted: Version): Promise<void> {
    const { devices, batch, id } = this.#request;
    const slots = await this.#runner.slots();
    const kept = slots.filter(({ name }) => devices.includes(name));
    const outdated = kept.filter(({ runs }) => !isDeepStrictEqual(runs, wanted));
    const surplus = slots.filter((slot) => !kept.includes(slot));
    const missing = devices.filter((device) => !slots.some(({ name }) => name === device));

    await untilFailure(surplus, Infinity, async (slot) => {
      await this.#retire(slot);
      this.#report(`${slot.name} is removed`);
    });
    // An image that cannot boot is found out by these, at no cost to the running devices.
    await untilFailure(missing, Math.max(batch, LEAST_NEW_AT_ONCE), (name) =>
      this.#bringUp({ name, id, runs: wanted }),
    );
    await untilFailure(outdated, batch, (slot) => this.#replace(slot, wanted));
    const untouched = kept.filter((slot) => !outdated.includes(slot));
    await untilFailure(untouched, Infinity, (slot) => this.#untilReady(slot));
  }

  #endpointOf({ port, runs }: Slot): AgentEndpoint {
    const keys = JSON.parse(this.#request.keys) as FleetKeys;
    return ownerEndpoint(keys, this.#runner.reachedAt ?? runs.listen, port);
  }

  async #retire(slot: Slot): Promise<void> {
    const { drainTimeoutMs } = this.#request;
    const onWait = (holder: string): void => this.#report(`${slot.name}: waiting for ${holder}`);
    if (!(await drainDevice(this.#endpointOf(slot), drainTimeoutMs, onWait)))
      this.#report(`${slot.name} is taken from its holder after ${formatDuration(drainTimeoutMs)}`);
    await this.#runner.remove(slot.name);
  }

  async #replace(old: Slot, wanted: Version): Promise<void> {
    await this.#retire(old);
    await this.#bringUp({ ...old, runs: wanted }).catch(async (error: unknown) => {
      const outcome = await this.#bringUp(old).then(
        () => `It runs ${old.runs.image} again`,
        (cause: unknown) => `It could not go back to ${old.runs.image} (${messageOf(cause)})`,
      );
      const { code, message, hint } = reportOf(error);
      throw new DroidkilnError(code, message, `${hint} ${outcome}, and no more were replaced.`);
    });
  }

  /** A device that fails is removed. */
  async #bringUp(wanted: WantedSlot): Promise<void> {
    const { name, runs } = wanted;
    try {
      await this.#untilReady(await this.#runner.start(this.#request, wanted), true);
      this.#report(`${name} is ready, with ${runs.image}`);
    } catch (error) {
      const logs = await this.#runner.remove(name, true).catch(() => undefined);
      const { code, message, hint } = reportOf(error);
      const where = logs ? ` The logs are in ${logs}.` : "";
      throw new DroidkilnError(code, `${name} failed with ${runs.image}. ${message}`, hint + where);
    }
  }

  /** An old device may have failed once and be healing. A new one gets no second try. */
  async #untilReady(slot: Slot, isNew = false): Promise<void> {
    const endpoint = this.#endpointOf(slot);
    let heardAt = performance.now();
    const isReady = async (): Promise<boolean> => {
      const status = await leaseStatus(endpoint).catch((error: unknown) => {
        if (performance.now() - heardAt > SILENCE_LIMIT_MS) throw error;
      });
      if (!status) return false;
      heardAt = performance.now();
      if (["free", "held", "draining"].includes(status.state)) return true;
      if (!isNew || !status.failure) return false;
      const { code, message, hint } = status.failure;
      throw new DroidkilnError(code, message, hint);
    };
    const timeoutMs = (this.#request.bootTimeoutMs ?? LONGEST_BOOT_MS) + SILENCE_LIMIT_MS;
    if (await pollUntil(isReady, timeoutMs)) return;
    const hint = "Its logs are under failures/ in the host's DROIDKILN_HOME.";
    throw new DroidkilnError("BOOT_TIMEOUT", `${slot.name} never became ready.`, hint);
  }
}
