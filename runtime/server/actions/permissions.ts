import type { Fields } from "../../../schemas/actions/definition.ts";
import { actionsIn } from "../../../schemas/actions/lookup.ts";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { actions } from "../../../schemas/generated/action-table.ts";
import type { Permission } from "../../actions/contract.ts";
import type { Tunnel } from "../route.ts";

const permissions: Permission[] = ["shell", "files"];

/** Each word is a permission, or several with commas between them. */
export function parseDenied(words: readonly string[] = []): Permission[] {
  const names = words.flatMap((word) => word.split(",")).map((name) => name.trim());
  const unknown = names.find((name) => name && !permissions.includes(name as Permission));
  if (unknown === undefined) return permissions.filter((name) => names.includes(name));
  throw new DroidkilnError("USAGE", `"${unknown}" cannot be switched off.`, "Give shell or files.");
}

export function switchedOff(what: string, permission: Permission): Error {
  return new DroidkilnError(
    "ACTION_DENIED",
    `${what} needs ${permission === "files" ? "file" : permission} access, which is switched off on this device.`,
    `That is the effect of \`--deny ${permission}\`.`,
  );
}

/** A batch is refused whole if any of its steps would be. */
export function requirePermitted(name: string, args: Fields, denied: readonly Permission[]): void {
  for (const each of actionsIn(name, args)) {
    const missing = denied.find((permission) => permission === actions[each].needs);
    if (missing) throw switchedOff(each, missing);
  }
}

/** adb gives both a shell and files, and a port of the guest may be adbd's. */
export function permittedTunnels(tunnels: Tunnel[], [denied]: Permission[]): Tunnel[] {
  if (!denied) return tunnels;
  const open = (): Promise<never> => Promise.reject(switchedOff("A tunnel to the guest", denied));
  return tunnels.map((tunnel) => (tunnel.needs === "owner" ? { ...tunnel, open } : tunnel));
}
