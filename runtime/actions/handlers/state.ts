import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Arguments, Result } from "../../../schemas/generated/actions.ts";
import { formatBytes, formatDuration, MIB, parseMib } from "../../../schemas/sizes.ts";
import type { Facts } from "../../server/facts.ts";

/** What a device server can do with its engine. */
export interface Lifecycle {
  readonly facts: Facts;
  checkpoint(name: string): Promise<void>;
  rollback(name: string): Promise<void>;
  reset(options: { forget?: boolean; savable?: boolean }): Promise<void>;
  suspend(): Promise<void>;
  resume(): Promise<void>;
  resize(diskMib: number): Promise<void>;
}

type StateAction = Exclude<keyof Lifecycle, "facts">;
type Handlers = { [N in StateAction]: (args: Arguments[N]) => Promise<Result[N]> };

/** What the user should know about how a guest came up. */
export function remarksOn({ coldReason, caveats }: Facts): string[] {
  return [
    ...(coldReason ? [`It started cold, because ${coldReason}.`] : []),
    ...caveats.map((caveat) => `It was restored, but ${caveat}.`),
  ];
}

function diskMibOf(size: string): number {
  const mib = parseMib(size);
  if (mib !== undefined) return mib;
  throw new DroidkilnError("BAD_ARGUMENTS", `"${size}" is not a size.`, "Write it as in 16G.");
}

export function stateHandlers(device: Lifecycle): Handlers {
  async function timed(
    done: string,
    work: Promise<void>,
    isNewGuest = false,
  ): Promise<Result[StateAction]> {
    const start = performance.now();
    await work;
    const elapsedMs = Math.round(performance.now() - start);
    const remarks = isNewGuest ? remarksOn(device.facts) : [];
    return { text: [`${done} in ${formatDuration(elapsedMs)}.`, ...remarks].join(" "), elapsedMs };
  }
  return {
    checkpoint: ({ name }) => timed(`Saved checkpoint "${name}"`, device.checkpoint(name)),
    rollback: ({ name }) => timed(`Returned to checkpoint "${name}"`, device.rollback(name), true),
    reset: (options) => timed("Returned to the image", device.reset(options), true),
    suspend: () => timed("Suspended", device.suspend()),
    resume: () => timed("Resumed", device.resume(), true),
    async resize({ size }) {
      const mib = diskMibOf(size);
      return timed(`Grew the disk to ${formatBytes(mib * MIB)} and rebooted`, device.resize(mib));
    },
  };
}
