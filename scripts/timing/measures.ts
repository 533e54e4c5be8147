import { randomBytes } from "node:crypto";
import type { Device } from "../../runtime/client/device.ts";
import { openDevice } from "../../runtime/client/local.ts";
import { findDevice } from "../../runtime/devices/registry.ts";
import { observe } from "../../runtime/devices/status.ts";
import { stopDevice } from "../../runtime/devices/stop.ts";
import { homeFolder } from "../../schemas/home.ts";
import { say } from "../cli/outcome.ts";
import { start } from "../commands/start.ts";
import type { Stopwatch } from "./stopwatch.ts";

export interface Plan {
  turns: number;
  boots: number;
  /** What to tap. Default: a corner, where a tap does nothing. */
  tap?: string;
  bootTimeout?: string;
  signal: AbortSignal;
}

const QUIET_MS = 100;

export async function timeActions(device: Device, watch: Stopwatch, plan: Plan): Promise<void> {
  const aim = plan.tap === undefined ? { x: 0, y: 0 } : { target: plan.tap };
  const measures = {
    observe: () => device.observe(),
    screenshot: () => device.screenshot(),
    async "tap to settled"() {
      await device.tap({ ...aim, report: "nothing" });
      await device.waitForIdle({ quietMs: QUIET_MS, report: "nothing" });
    },
    async "agent step"() {
      await device.observe();
      await device.tap({ ...aim, report: "diff" });
    },
  };
  for (const [name, work] of Object.entries<() => Promise<unknown>>(measures)) {
    // The first call may start the tree server.
    await work();
    for (let turn = 0; turn < plan.turns; turn++) {
      plan.signal.throwIfAborted();
      await watch.time(name, work);
    }
  }
}

/** Starts devices of its own, and leaves none behind. */
export async function timeImage(image: string, watch: Stopwatch, plan: Plan): Promise<void> {
  const [home, name] = [homeFolder(), `bench-${randomBytes(3).toString("hex")}`];
  const { boots, bootTimeout, signal } = plan;
  const withDevice = async (cold: boolean, work?: () => Promise<void>): Promise<void> => {
    signal.throwIfAborted();
    await watch.time(cold ? "cold boot" : "warm start", () =>
      start(image, { name, cold, bootTimeout, wait: true }),
    );
    const started = await findDevice(home, name);
    try {
      const { facts } = await observe(started);
      if (!cold && facts?.start === "cold")
        say(`That warm start was a cold one: ${facts.coldReason ?? ""}`);
      await work?.();
    } finally {
      await stopDevice(home, started, { remove: true });
    }
  };
  for (let turn = 0; turn < boots; turn++) await withDevice(true);
  for (let turn = 1; turn < boots; turn++) await withDevice(false);
  await withDevice(false, async () => {
    const device = await openDevice({ device: name });
    for (let turn = 0; turn < boots; turn++)
      await watch.time("reset", () => device.reset({}, { signal }));
    await timeActions(device, watch, plan);
  });
}
