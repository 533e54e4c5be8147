import { DroidkilnError } from "../errors.ts";
import { actions } from "../generated/action-table.ts";
import type { ActionName, StreamName } from "../generated/actions.ts";
import { suggest } from "../nearest.ts";
import { isFields, type Fields } from "./definition.ts";

export function requireAction(name: string): ActionName | StreamName {
  if (Object.hasOwn(actions, name)) return name as ActionName | StreamName;
  throw new DroidkilnError(
    "ACTION_UNKNOWN",
    `There is no action "${name.slice(0, 100)}".${suggest(name, Object.keys(actions))}`,
    "docs/actions.md lists them.",
  );
}

/** The action and, if it is a batch, those of its steps. The arguments may be unchecked. */
export function actionsIn(name: string, args: object): (ActionName | StreamName)[] {
  const { steps } = args as Fields;
  const inner = name === "batch" && Array.isArray(steps) ? steps.filter(isFields) : [];
  const names = [name, ...inner.map(({ action }) => action)];
  return names.filter((each) => typeof each === "string").map(requireAction);
}
