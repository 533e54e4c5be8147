import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type Scalar,
} from "yaml";
import type { Located } from "./located.ts";
import { SpecError, type Place } from "./problems.ts";

const MOST_NODES = 50_000;
const DEEPEST = 20;

/** A number that would not print as it was typed, such as 1.10 or 0644, stays text. */
function scalarValue({ value, source = "" }: Scalar): Located["value"] {
  if (typeof value === "number") return String(value) === source ? value : source;
  return typeof value === "string" || typeof value === "boolean" || value === null ? value : source;
}

/** Reads YAML or JSON, with anchors and merge keys resolved. */
export function parseSpecText(text: string, file: string, hasLines = true): Located {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), {
    lineCounter,
    prettyErrors: false,
  });
  const placeAt = (offset = 0): Place => {
    const { line, col } = lineCounter.linePos(offset);
    return hasLines ? { file, line, column: col } : { file };
  };
  const placeOf = (node: unknown): Place => placeAt(isNode(node) ? node.range?.[0] : 0);
  const refuse = (node: unknown, message: string): SpecError =>
    new SpecError([{ ...placeOf(node), message }]);

  // Text that was copied from a web page has these, and YAML's own message would not say so.
  const pasted = /^[ -]*(?:[\w.-]+:)?(?=\u00a0)/m.exec(text);
  if (pasted) {
    const message = "This is a no-break space. Replace it with a plain one.";
    throw new SpecError([{ ...placeAt(pasted.index + pasted[0].length), message }]);
  }

  const faults = [...document.errors, ...document.warnings];
  if (faults.length > 0) {
    throw new SpecError(
      faults.map(({ pos, code, message }) => ({
        ...placeAt(pos[0]),
        message:
          code === "MULTIPLE_DOCS"
            ? "A file holds one spec; remove the second document."
            : `${message}.`,
      })),
    );
  }

  let nodes = 0;
  function locate(node: unknown, depth: number): Located {
    if (++nodes > MOST_NODES)
      throw refuse(node, `The spec expands to more than ${MOST_NODES} values.`);
    if (depth > DEEPEST) throw refuse(node, `The spec is nested more than ${DEEPEST} levels deep.`);
    if (isAlias(node)) {
      const anchored = node.resolve(document);
      if (!anchored) throw refuse(node, `No anchor &${node.source} is defined above this.`);
      return locate(anchored, depth + 1);
    }
    const place = placeOf(node);
    if (isSeq(node)) return { place, value: node.items.map((item) => locate(item, depth + 1)) };
    if (!isMap(node)) return { place, value: isScalar(node) ? scalarValue(node) : null };
    const entries = new Map<string, Located>();
    for (const { key, value } of node.items) {
      if (!isScalar(key)) throw refuse(key, "A key must be plain text.");
      const child = { ...locate(value, depth + 1), keyPlace: placeOf(key) };
      if (key.source !== "<<") {
        entries.set(key.source ?? "", child);
        continue;
      }
      for (const merged of Array.isArray(child.value) ? child.value : [child]) {
        if (!(merged.value instanceof Map))
          throw refuse(value, "<< takes a map, or a list of maps.");
        for (const [name, entry] of merged.value) if (!entries.has(name)) entries.set(name, entry);
      }
    }
    return { place, value: entries };
  }
  return locate(document.contents, 0);
}
