import { readApiLevel } from "./facts.ts";
import type { Guest } from "./guest.ts";

/**
 * Powers off as the power menu does. `reboot -p` would lose what the framework writes late: the
 * choice of launcher and disabled packages (10 s), and app ops (30 min). Settles when the
 * connection drops, or when Android refuses.
 */
export async function shutDownFramework(guest: Guest, timeoutMs: number): Promise<void> {
  // Older shell users lack the REBOOT permission.
  if ((await readApiLevel(guest)) < 30) await guest.becomeRoot();
  await guest.run(["svc", "power", "shutdown"], { timeoutMs });
}
