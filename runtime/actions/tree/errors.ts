import { DroidkilnError } from "../../../schemas/errors.ts";

export function treeUnavailable(cause: string, hint: string): DroidkilnError {
  return new DroidkilnError(
    "TREE_UNAVAILABLE",
    `The screen cannot be read: ${cause}.`,
    `${hint} Screenshots and points still work.`,
  );
}
