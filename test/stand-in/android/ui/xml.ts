import type { Size } from "../system/machine.ts";
import { className, descendants, isFocusable, textOf, type Widget, type Window } from "./widget.ts";

type Attributes = Record<string, string | number | boolean | undefined>;

const DECLARATION = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>";
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const ILLEGAL = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
/** android.text.InputType. */
const INPUT_TYPE = { text: 0x1, password: 0x81, multiLine: 0x20001 };

/** KXmlSerializer: a value with a double quote goes in single ones, and emoji become numbers. */
function serialize(attributes: Attributes, illegal: string): string {
  const pairs = Object.entries(attributes).filter(([, value]) => value !== undefined);
  const written = pairs.map(([name, value]) => {
    const text = String(value).replace(ILLEGAL, illegal);
    const quote = text.includes('"') ? "'" : '"';
    const escaped = text.replace(/[&<>\t\n\r\u{10000}-\u{10ffff}]/gu, (character) => {
      return ENTITIES[character] ?? `&#${character.codePointAt(0)};`;
    });
    return ` ${name}=${quote}${quote === "'" ? escaped.replaceAll("'", "&apos;") : escaped}${quote}`;
  });
  return written.join("");
}

export function resourceId({ id }: Widget, name: string): string | undefined {
  return id && (id.includes(":") ? id : `${name}:id/${id}`);
}

export function attributesOf(widget: Widget, name: string): Attributes {
  const { x, y, width, height, field } = widget;
  return {
    package: name,
    class: className(widget),
    text: textOf(widget),
    "content-desc": widget.description,
    "resource-id": resourceId(widget, name),
    checkable: widget.checked !== undefined,
    checked: widget.checked ?? false,
    clickable: Boolean(widget.onTap ?? field),
    enabled: !widget.disabled,
    focusable: isFocusable(widget),
    focused: widget.focused ?? false,
    "long-clickable": Boolean(widget.onLongPress ?? field),
    password: widget.password ?? false,
    scrollable: Boolean(widget.onScroll),
    selected: false,
    bounds: `[${x},${y}][${x + width},${y + height}]`,
  };
}

/** The stock AccessibilityNodeInfoDumper: one line, and every attribute on every node. */
export function stockXml({ root, package: name }: Window, rotation: number): string {
  const node = (widget: Widget, index: number): string => {
    const labelled = descendants(widget).some((part) => textOf(part) || part.description);
    const leading = { text: "", "resource-id": "", class: "", package: "", "content-desc": "" };
    const all = attributesOf(widget, name);
    const attributes = serialize(
      {
        NAF: widget.onTap && !widget.disabled && !labelled ? true : undefined,
        ...{ index, ...leading, ...all },
        ...{ "resource-id": all["resource-id"] ?? "", "content-desc": widget.description ?? "" },
      },
      ".",
    );
    const inside = widget.children?.map(node).join("");
    return inside ? `<node${attributes}>${inside}</node>` : `<node${attributes} />`;
  };
  return `${DECLARATION}<hierarchy rotation="${rotation}">${node(root, 0)}</hierarchy>`;
}

export interface Source extends Size {
  windows: Window[];
  rotation: number;
  maxDepth: number;
  toast?: string;
}

/** The UiAutomator2 server's dumper and UiElementSnapshot: classes as tags, and no null attributes. */
export function appiumXml({ windows, rotation, width, height, maxDepth, toast }: Source): string {
  const node = (widget: Widget, index: number, name: string, depth: number): string[] => {
    const { field, password, multiLine, children = [] } = widget;
    const kind = password ? "password" : multiLine ? "multiLine" : "text";
    const attributes = serialize(
      {
        ...{ index, ...attributesOf(widget, name), displayed: true, hint: widget.hint },
        "input-type": field && INPUT_TYPE[kind],
        "showing-hint": field?.value === "",
      },
      "?",
    );
    const [indent, tag] = ["  ".repeat(depth), className(widget)];
    const shown = depth < maxDepth ? children : [];
    if (shown.length === 0) return [`${indent}<${tag}${attributes} />`];
    const inside = shown.flatMap((child, at) => node(child, at, name, depth + 1));
    return [`${indent}<${tag}${attributes}>`, ...inside, `${indent}</${tag}>`];
  };
  const made = {
    index: windows.length,
    package: "com.android.settings",
    class: "android.widget.Toast",
  };
  return [
    DECLARATION,
    `<hierarchy${serialize({ index: 0, class: "hierarchy", rotation, width, height }, "?")}>`,
    ...windows.flatMap((window, index) => node(window.root, index, window.package, 1)),
    ...(toast
      ? [`  <${made.class}${serialize({ ...made, text: toast, displayed: true }, "?")} />`]
      : []),
    "</hierarchy>",
  ].join("\r\n");
}
