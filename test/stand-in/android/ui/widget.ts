import type { View } from "../system/drawing.ts";
import type { Point } from "../system/input.ts";
import type { Size } from "../system/machine.ts";

export interface Box extends Point, Size {}

export interface Field {
  value: string;
  cursor: number;
  allSelected?: boolean;
}

/** One node of a window. The picture, the input and both kinds of dump all come from these. */
export interface Widget extends Box {
  /** A class of android.widget, or one in full. */
  class: string;
  id?: string;
  text?: string;
  description?: string;
  /** Drawn in place of the text, and in no dump. */
  drawn?: string;
  color?: number;
  children?: Widget[];
  checked?: boolean;
  disabled?: boolean;
  focused?: boolean;
  field?: Field;
  hint?: string;
  password?: boolean;
  multiLine?: boolean;
  onTap?: () => void;
  onEnter?: () => void;
  onLongPress?: () => void;
  /** Called where the finger lifts, after a long press. */
  onDrop?: (at: Point) => void;
  onScroll?: (pixels: number) => void;
}

export interface Window {
  package: string;
  root: Widget;
}

const FOCUS_COLOR = 0xc77700;

export const contains = (box: Box, { x, y }: Point): boolean =>
  x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;

export const descendants = (widget: Widget): Widget[] => [
  widget,
  ...(widget.children ?? []).flatMap(descendants),
];

export const isFocusable = (widget: Widget): boolean =>
  !widget.disabled && Boolean(widget.onTap ?? widget.field);

export const className = (widget: Widget): string =>
  widget.class.includes(".") ? widget.class : `android.widget.${widget.class}`;

/** TextView.getTextForAccessibility: an empty field gives its hint, and a password its bullets. */
export function textOf({ field, hint, password, text }: Widget): string {
  if (!field) return text ?? "";
  if (!field.value) return hint ?? "";
  return password ? "•".repeat(field.value.length) : field.value;
}

/** Lays boxes out on a screen of 20 rows. `left` and `width` are parts of its width. */
export const gridOf =
  (screen: Size) =>
  (top: number, rows: number, left = 0.1, width = 1 - 2 * left): Box => {
    const [x, y] = [Math.round(left * screen.width), Math.round((top * screen.height) / 20)];
    return {
      ...{ x, width: Math.round((left + width) * screen.width) - x },
      ...{ y, height: Math.round(((top + rows) * screen.height) / 20) - y },
    };
  };

export type Grid = ReturnType<typeof gridOf>;

/** Cuts each child to its parent and drops what is left empty, as getBoundsInScreen does. */
export function clip(widget: Widget, to: Box = widget): Widget[] {
  const [x, y] = [Math.max(widget.x, to.x), Math.max(widget.y, to.y)];
  const width = Math.min(widget.x + widget.width, to.x + to.width) - x;
  const height = Math.min(widget.y + widget.height, to.y + to.height) - y;
  if (width <= 0 || height <= 0) return [];
  const box = { x, y, width, height };
  return [{ ...widget, ...box, children: widget.children?.flatMap((child) => clip(child, box)) }];
}

export function toViews(widget: Widget, behind = 0): View[] {
  const { x, y, width, height, children = [] } = widget;
  const color = widget.focused ? FOCUS_COLOR : (widget.color ?? behind);
  const text = widget.drawn ?? textOf(widget).replaceAll("•", "*").slice(-80);
  const own = text || color !== behind ? [{ x, y, width, height, color, text }] : [];
  return [...own, ...children.flatMap((child) => toViews(child, color))];
}

export const label = (box: Box, text: string, id?: string): Widget => ({
  ...box,
  class: "TextView",
  text,
  id,
});

export const button = (box: Box, text: string, onTap: () => void, id?: string): Widget => ({
  ...box,
  class: "Button",
  color: 0x2e8b57,
  ...{ text, onTap, id },
});
