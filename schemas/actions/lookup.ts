import { DroidkilnError } from "../errors.ts";
import { actions } from "../generated/action-table.ts";
import type { ActionName, StreamName } from "../generated/actions.ts";
import { suggest } from "../nearest.ts";

export function requireAction(name: string): ActionName | StreamName {
  if (Object.hasOwn(actions, name)) return name as ActionName | StreamName;
  throw new DroidkilnError(
    "ACTION_UNKNOWN",
    `There is no action "${name.slice(0, 100)}".${suggest(name, Object.keys(actions))}`,
    "docs/actions.md lists them.",
  );
}
