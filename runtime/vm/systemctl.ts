import { run } from "../host/run.ts";

/** Longer than a device takes to stop. */
const TIMEOUT_MS = 10 * 60_000;

export function systemctl(...args: string[]): Promise<string> {
  return run("systemctl", ["--no-pager", ...args], { timeoutMs: TIMEOUT_MS });
}

/** The units that match and run, start, stop or wait to restart. */
export async function liveUnits(...patterns: string[]): Promise<string[]> {
  const states = "--state=active,activating,deactivating,reloading";
  const listing = await systemctl("list-units", "--plain", "--no-legend", states, ...patterns);
  return listing.match(/^\S+/gm) ?? [];
}

export async function stopUnits(...patterns: string[]): Promise<void> {
  const units = await liveUnits(...patterns);
  if (units.length > 0) await systemctl("stop", ...units);
}

/** What a unit printed last. */
export function journalOf(unit: string): Promise<string> {
  return run("journalctl", ["--boot", "--output=cat", "--lines=15", `--unit=${unit}`]);
}
