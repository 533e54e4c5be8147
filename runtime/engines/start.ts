import { join } from "node:path";
import { codeOf, messageOf } from "../../schemas/errors.ts";
import { untilAborted } from "../host/abort.ts";
import { remove } from "../host/files.ts";
import type { LaunchOptions, Start } from "./engine.ts";
import { RunningMachine } from "./running-machine.ts";
import { dropWarmState, readWarmRecord, WARM_RECORD, type Fit } from "./warm-state.ts";

const HOST_FAULT =
  /^(DISK_FULL|ENOSPC|ENGINE_RUNNING|MEMORY_TOO_SMALL|NO_FREE_PORT|PROGRAM_MISSING|KVM_UNAVAILABLE)$/;

export interface StartOptions extends Omit<LaunchOptions, "restore"> {
  /** Fills the folder. It is called again, for a cold boot, if a restore has spoilt the disks. */
  prepare?: (start: Start) => Promise<void>;
  /** Why to boot cold, even if there is warm state. */
  coldReason?: string;
  bootTimeoutMs?: number;
  /** Ends the wait. The engine is then the caller's to end, as after any failure. */
  signal?: AbortSignal;
  onLaunch: (running: RunningMachine) => void;
}

export interface Started {
  running: RunningMachine;
  start: Start;
  coldReason?: string;
  /** The warm state fitted, and yet did not work. */
  restoreFailed?: boolean;
  /** What a restored guest would not let us put right. */
  caveats: string[];
}

async function restore(folder: string, fit: Fit, options: StartOptions): Promise<Started> {
  const running = await RunningMachine.launch(folder, { ...options, restore: fit });
  options.onLaunch(running);
  try {
    // From the guest's first write on, the saved memory no longer matches these disks.
    await remove(join(folder, WARM_RECORD));
    const caveats = await untilAborted(running.restore(options.bootTimeoutMs), options.signal);
    await dropWarmState(folder);
    return { running, start: "warm", caveats };
  } catch (error) {
    if (!options.signal?.aborted) await running.destroy();
    throw error;
  }
}

/** Brings a machine to ready: from its warm state where that fits and works, and otherwise cold. */
export async function startMachine(folder: string, options: StartOptions): Promise<Started> {
  const { prepare, signal, report } = options;
  let { coldReason } = options;
  let restoreFailed = false;
  await prepare?.(coldReason ? "cold" : "warm");
  signal?.throwIfAborted();
  const record = coldReason ? undefined : await readWarmRecord(folder);
  if (record?.fit) {
    try {
      return await restore(folder, record.fit, options);
    } catch (error) {
      signal?.throwIfAborted();
      // A cold boot would fail too, and the saved memory is good for another try.
      if (HOST_FAULT.test(codeOf(error) ?? "")) throw error;
      const cause = messageOf(error).replace(/\.$/, "");
      restoreFailed = codeOf(error) !== "WARM_MISFIT";
      coldReason = restoreFailed ? `its restore failed: ${cause}` : cause;
    }
    await prepare?.("cold");
  }
  coldReason ??= record?.absent;
  if (coldReason) report(`starting cold, because ${coldReason}`);
  coldReason ??= "it has no saved memory";
  await dropWarmState(folder);
  const running = await RunningMachine.launch(folder, options);
  options.onLaunch(running);
  await untilAborted(running.waitUntilReady(options.bootTimeoutMs), signal);
  return { running, start: "cold", coldReason, restoreFailed, caveats: [] };
}
