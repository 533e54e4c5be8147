// Turns views into the few things that a person would name: controls, and the text between them.
import { areaOf, overlap, type Bounds } from "./bounds.ts";
import { has, type UiNode } from "./nodes.ts";
import { controlRole, isInert, isToggle, passiveRole, statesOf, takesText } from "./roles.ts";
import { containsWords, tidy } from "./words.ts";

export interface ScreenElement {
  ref?: string;
  role: string;
  control: boolean;
  scrollable: boolean;
  /** All that it says, the views in it included. */
  texts: string[];
  /** A field's content. A password is masked. */
  value?: string;
  /** The part of `texts` that using it does not change. */
  name: string;
  id: string;
  states: string[];
  bounds: Bounds;
  offScreen: boolean;
  /** A view around it has said all of this. */
  repeats: boolean;
  /** Which of the screen's windows it is in. */
  window: number;
  /** How many controls it is in. */
  depth: number;
  inList: boolean;
  /** The first and last index of the elements in the smallest view around it that has other text. */
  group?: [number, number];
}

/** A control that holds more texts is a container, and they get their own lines. */
const MOST_TEXTS_IN_A_CONTROL = 8;
const LONGEST_SUMMARY = 200;

interface Place {
  window: number;
  frame: Bounds;
  depth: number;
  inList: boolean;
  /** The control that takes up plain text here. */
  owner?: ScreenElement;
  /** The description of the nearest plain view around it. */
  summary?: string;
  /** The current tab is often not clickable, and its caption is not marked. */
  selected?: boolean;
}

function ownTexts(node: UiNode, role: string): Pick<ScreenElement, "texts" | "value" | "name"> {
  const { text: raw = "", "content-desc": description, hint, error } = node.attributes;
  const [text, label] = [tidy(raw), tidy(description)];
  if (takesText(role)) {
    const isEmpty = has(node, "showing-hint") || raw === hint;
    const value = isEmpty ? "" : role === "password" ? "*".repeat(raw.length) : raw;
    const names = [raw && label.includes(text) && !isEmpty ? "" : label, tidy(hint)];
    return { value, texts: [...names, tidy(value), tidy(error)], name: tidy(hint) };
  }
  // A slider says its value, and an old switch says ON or OFF.
  const saysState = role === "slider" || (isToggle(role) && /^(on|off)$/i.test(text));
  return { texts: [text, label], name: role === "slider" ? "" : saysState ? label : text || label };
}

/** Counts the plain texts that a control would take up, but no further than matters. */
function countTexts(node: UiNode): number {
  let count = 0;
  for (const child of node.children) {
    if (count > MOST_TEXTS_IN_A_CONTROL) break;
    if (controlRole(child)) continue;
    if (child.attributes.text || child.attributes["content-desc"]) count++;
    count += countTexts(child);
  }
  return count;
}

function describe(node: UiNode, place: Place): ScreenElement | undefined {
  const { attributes } = node;
  const ownRole = controlRole(node);
  const control = ownRole === "button" && place.owner && isInert(node) ? undefined : ownRole;
  const role = control ?? passiveRole(node) ?? "text";
  if (role === "text" && !attributes.text && !attributes["content-desc"]) return undefined;
  const own = ownTexts(node, role);
  const texts = own.texts.filter(Boolean);
  if (role === "text" && texts.length === 0) return undefined;
  // A view that is partly scrolled out may reach beyond its window.
  const bounds = overlap(node.bounds, place.frame);
  const isHidden = attributes.displayed === "false" || attributes["visible-to-user"] === "false";
  const offScreen = role !== "toast" && (isHidden || areaOf(bounds) === 0);
  const states = statesOf(node, role);
  if (place.selected && role === "text" && !states.includes("selected")) states.push("selected");
  const isSaid = (text: string): boolean => containsWords(place.summary ?? "", text);
  return {
    ...own,
    texts,
    role,
    control: control !== undefined,
    scrollable: has(node, "scrollable"),
    id: attributes["resource-id"] ?? "",
    states,
    bounds: offScreen ? node.bounds : bounds,
    offScreen,
    repeats: role === "text" && states.length === 0 && texts.every(isSaid),
    window: place.window,
    depth: place.depth,
    inList: place.inList,
  };
}

function takeUp(owner: ScreenElement, { texts, states }: ScreenElement): void {
  owner.texts.push(...texts);
  if (!takesText(owner.role) && owner.role !== "slider") owner.name ||= texts[0] ?? "";
  // Not "selected": Android sets that on any caption that scrolls.
  if (states.includes("focused") && !owner.states.includes("focused")) owner.states.push("focused");
}

/** Returns whether the view or one in it has plain text. */
function visit(node: UiNode, place: Place, elements: ScreenElement[]): boolean {
  const first = elements.length;
  const element = describe(node, place);
  let inner = has(node, "selected") && !element?.control ? { ...place, selected: true } : place;
  if (element?.role === "text" && !element.offScreen && !element.repeats)
    inner = { ...inner, summary: element.texts.join(" ").slice(0, LONGEST_SUMMARY) };
  if (element?.role === "text" && place.owner) takeUp(place.owner, element);
  else if (element) elements.push(element);
  if (element?.control) {
    const takesUp = !element.scrollable && countTexts(node) <= MOST_TEXTS_IN_A_CONTROL;
    const inList = place.inList || element.scrollable;
    inner = { ...place, depth: place.depth + 1, inList, owner: takesUp ? element : undefined };
  }
  let hasText = element?.role === "text";
  for (const child of node.children) hasText = visit(child, inner, elements) || hasText;
  if (hasText) {
    const group: [number, number] = [first, elements.length - 1];
    for (const member of elements.slice(element ? first + 1 : first)) member.group ??= group;
  }
  // A control's own caption says nothing about its neighbours.
  return hasText && !element?.control;
}

export function collectElements(windows: UiNode[]): ScreenElement[] {
  const elements: ScreenElement[] = [];
  for (const [window, root] of windows.entries()) {
    visit(root, { window, frame: root.bounds, depth: 0, inList: false }, elements);
  }
  return elements;
}
