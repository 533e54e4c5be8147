import { closest, distance } from "fastest-levenshtein";

const LONGEST_LIST = 25;

/** Ends a message about an unknown name with the nearest valid one, or else with all of them. */
export function suggest(name: string, valid: readonly string[]): string {
  if (valid.length === 0) return "";
  const typed = name.toLowerCase().slice(0, 100);
  const nearest = closest(typed, valid);
  const isClose = distance(typed, nearest.toLowerCase()) <= Math.max(2, nearest.length / 2);
  if (isClose || valid.length > LONGEST_LIST) return ` Did you mean "${nearest}"?`;
  return ` The nearest is "${nearest}", of: ${valid.join(", ")}.`;
}
