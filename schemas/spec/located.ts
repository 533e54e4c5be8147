import type { Path, Place } from "./problems.ts";

/** A value that knows where it was written, down to each key. */
export interface Located {
  value: string | number | boolean | null | Located[] | Map<string, Located>;
  place: Place;
  keyPlace?: Place;
}

/** A key with no value, as when its entries are commented out, counts as absent down to this depth. */
const OPTIONAL_DEPTH = 2;

export function plainValue({ value }: Located, depth = 0): unknown {
  if (Array.isArray(value)) return value.map((item) => plainValue(item, depth + 1));
  if (!(value instanceof Map)) return value;
  const entries = [...value].filter(([, child]) => child.value !== null || depth >= OPTIONAL_DEPTH);
  return Object.fromEntries(entries.map(([key, child]) => [key, plainValue(child, depth + 1)]));
}

/** The node at `path`, or the nearest one above it. */
export function nodeAt(node: Located, [step, ...rest]: Path): Located {
  const { value } = node;
  if (step === undefined) return node;
  const child =
    value instanceof Map
      ? value.get(String(step))
      : Array.isArray(value)
        ? value[Number(step)]
        : undefined;
  return child ? nodeAt(child, rest) : node;
}

/** Half of one of these would be no use with half of another, so they replace the base's. */
const INDIVISIBLE = ["system", "device"];

export function extend(base: Located, own: Located, depth = 0): Located {
  if (Array.isArray(base.value) && Array.isArray(own.value))
    return { ...own, value: [...base.value, ...own.value] };
  if (!(base.value instanceof Map && own.value instanceof Map)) return own;
  const merged = new Map(base.value);
  for (const [key, child] of own.value) {
    const inherited = merged.get(key);
    if (!inherited || (depth === 0 && INDIVISIBLE.includes(key))) merged.set(key, child);
    else if (child.value === null) merged.delete(key);
    else merged.set(key, extend(inherited, child, depth + 1));
  }
  return { ...own, value: merged };
}
