import { SaxesParser } from "saxes";
import { DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import type { Bounds } from "./bounds.ts";

export const treeLimits = { characters: 32_000_000, nodes: 100_000, depth: 600 };

/** A view, as `uiautomator dump` or the UiAutomator2 server describes it. */
export interface UiNode {
  attributes: Record<string, string | undefined>;
  bounds: Bounds;
  children: UiNode[];
}

export function has(node: UiNode, flag: string): boolean {
  return node.attributes[flag] === "true";
}

function parseBounds(text = ""): Bounds {
  const [left = 0, top = 0, right = 0, bottom = 0] = (text.match(/-?\d+/g) ?? []).map(Number);
  return { left, top, right, bottom };
}

function tooLarge(limit: keyof typeof treeLimits): Error {
  return new DroidkilnError(
    "TREE_TOO_LARGE",
    `The screen's tree is over the limit on ${limit}, which is ${treeLimits[limit]}.`,
    "Take a screenshot and act on points instead.",
  );
}

function invalid(cause: string): Error {
  return new DroidkilnError(
    "TREE_INVALID",
    `This is no whole dump of a screen: ${cause}`,
    "A dump is the XML of `uiautomator dump` or of Appium's page source, in UTF-8.",
  );
}

/** Returns the `hierarchy` element, whose children are the windows. Text around it is ignored. */
export function parseNodes(dump: string): UiNode {
  if (dump.length > treeLimits.characters) throw tooLarge("characters");
  const start = dump.indexOf("<hierarchy");
  if (start < 0) throw invalid("it has no <hierarchy>.");
  const top: UiNode = { attributes: {}, bounds: parseBounds(), children: [] };
  const open = [top];
  let count = 0;
  // Android writes control characters as references, which only XML 1.1 allows.
  const parser = new SaxesParser({ xmlns: false, defaultXMLVersion: "1.1", forceXMLVersion: true });
  parser.on("opentag", ({ attributes }) => {
    if (++count > treeLimits.nodes) throw tooLarge("nodes");
    if (open.length > treeLimits.depth) throw tooLarge("depth");
    const node: UiNode = { attributes, bounds: parseBounds(attributes.bounds), children: [] };
    open.at(-1)?.children.push(node);
    open.push(node);
  });
  parser.on("closetag", () => open.pop());
  parser.on("error", (error) => {
    // One odd character in an app's text must not hide the whole screen.
    if (!/disallowed character|malformed character entity/.test(error.message))
      throw invalid(messageOf(error));
  });
  parser.write(dump.slice(start, dump.lastIndexOf(">") + 1)).close();
  return top.children[0] ?? top;
}
