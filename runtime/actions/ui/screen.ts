import { createHash } from "node:crypto";
import type { Size } from "../../../schemas/generated/actions.ts";
import { areaOf, type Bounds } from "./bounds.ts";
import { collectElements, type ScreenElement } from "./elements.ts";
import { parseNodes } from "./nodes.ts";

export type { ScreenElement };

/** What is worth knowing of a tree. It is plain JSON. */
export interface Screen {
  app: string;
  hash: string;
  /** A stock dump does not state it, so there it is only the extent of the windows. */
  size: Size;
  /** Quarter turns. */
  rotation: number;
  windows: Bounds[];
  /** In reading order. */
  elements: ScreenElement[];
}

const SYSTEM_UI = "com.android.systemui";

export function readScreen(dump: string): Screen {
  const { attributes, children: roots } = parseNodes(dump);
  const windows = roots.map(({ bounds }) => bounds);
  const extent = (side: "right" | "bottom"): number =>
    windows.reduce((most, bounds) => Math.max(most, bounds[side]), 0);
  const size = {
    width: Number(attributes.width) || extent("right"),
    height: Number(attributes.height) || extent("bottom"),
  };
  const bySize = roots.toSorted((a, b) => areaOf(b.bounds) - areaOf(a.bounds));
  const apps = bySize.map((root) => root.attributes.package ?? "");
  const app = apps.find((name) => name && name !== SYSTEM_UI) ?? apps[0] ?? "";
  const elements = collectElements(roots);
  const content = elements.map((it) => [it.role, it.texts, it.states, it.bounds]);
  const hash = createHash("sha256")
    .update(JSON.stringify([app, content]))
    .digest("hex")
    .slice(0, 8);
  return { app, hash, size, rotation: Number(attributes.rotation) || 0, windows, elements };
}
