import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../../schemas/errors.ts";
import type { Guest } from "../android/guest.ts";

const PROBE_EVERY_MS = 3000;
/** Before the guest's patience is applied. */
export const PROBE_TIMEOUT_MS = 10_000;
/** Cheap, and false after a reboot or a crash of the system server. */
const PROBE = "getprop sys.boot_completed; service check window";

/**
 * Probes a ready guest, one probe at a time, over the open adb connection: no host process is
 * started. Returns when the guest is silent, or when Android or its adbd has gone away.
 */
export async function untilTrouble(
  guest: Guest,
  signal: AbortSignal,
): Promise<"stalled" | "restarted"> {
  const connectionEnded = new AbortController();
  const end = (): void => connectionEnded.abort();
  const pause = { signal: AbortSignal.any([signal, connectionEnded.signal]) };
  try {
    const adb = await guest.use("Connecting", PROBE_TIMEOUT_MS, (open) => Promise.resolve(open));
    adb.disconnected.then(end, end);
    for (;;) {
      await sleep(PROBE_EVERY_MS, undefined, pause);
      const { stdout } = await guest.shell(PROBE, { timeoutMs: PROBE_TIMEOUT_MS });
      if (!/^1\n.*: found/.test(stdout.toString())) return "restarted";
    }
  } catch (error) {
    return codeOf(error) === "GUEST_TIMEOUT" ? "stalled" : "restarted";
  }
}
