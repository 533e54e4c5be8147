import type { Guest } from "../android/guest.ts";
import { shutDownFramework } from "../android/shutdown.ts";
import { finishesWithin } from "../host/deadline.ts";
import type { EngineProcess } from "./engine.ts";

const POWER_OFF_TIMEOUT_MS = 30_000;
const ESCALATION_TIMEOUT_MS = 10_000;

type Report = (line: string) => void;

/** Ends the engine with no regard for the guest: quit, then SIGTERM, then SIGKILL. */
export async function forceStop(engine: EngineProcess, report: Report): Promise<void> {
  const { child } = engine;
  const steps: Record<string, () => unknown> = {
    "asking the engine to quit": () => engine.quit().catch(() => undefined),
    "sending SIGTERM": () => child.process.kill("SIGTERM"),
    "sending SIGKILL": () => child.process.kill("SIGKILL"),
  };
  for (const [description, step] of Object.entries(steps)) {
    if (!child.running) break;
    report(`stopping: ${description}`);
    step();
    await finishesWithin(child.exited, ESCALATION_TIMEOUT_MS);
  }
  await engine.finish();
}

/** Syncs and powers off, by force if need be. Returns whether the disks are as Android meant to leave them. */
export async function stopCleanly(
  engine: EngineProcess,
  guest: Guest,
  report: Report,
  timeoutMs = POWER_OFF_TIMEOUT_MS * guest.patience,
): Promise<boolean> {
  if (engine.child.running) {
    report("stopping: syncing");
    if (await finishesWithin(guest.run(["sync"], { timeoutMs }), timeoutMs)) {
      report("stopping: powering off");
      await finishesWithin(shutDownFramework(guest, timeoutMs), timeoutMs);
      // In case the framework refused. The connection drops before an answer comes.
      engine.powerOff(guest).catch(() => undefined);
      if (await finishesWithin(engine.child.exited, timeoutMs)) return engine.finish();
    }
  }
  await forceStop(engine, report);
  return false;
}
