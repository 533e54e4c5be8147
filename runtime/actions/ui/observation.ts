import type { Element, Observation } from "../../../schemas/generated/actions.ts";
import { RefTable } from "./refs.ts";
import { renderChanges, renderScreen } from "./render.ts";
import { readScreen, type Screen, type ScreenElement } from "./screen.ts";
import { tidy, withoutRepeats } from "./words.ts";

export interface ObservationOptions {
  elements?: boolean;
  maxLines?: number;
  /** Tell only what has changed since this screen. */
  since?: Screen;
}

export function publicElement(element: ScreenElement): Element {
  const { ref, role, texts, value, id, states, depth, bounds, offScreen } = element;
  const all = withoutRepeats(texts.filter((text) => text !== tidy(value))).join(" | ") || undefined;
  const said = value === undefined ? { text: all } : { text: value, label: all };
  const allStates = offScreen ? [...states, "off-screen"] : states;
  return { ref, role, ...said, id: id || undefined, states: allStates, depth, bounds };
}

/** The screen has its refs. */
export function observationOf(screen: Screen, options: ObservationOptions = {}): Observation {
  const { app, hash, size, elements } = screen;
  const { since } = options;
  const rendered = since ? renderChanges(since, screen, options) : renderScreen(screen, options);
  const details = options.elements && { screen: size, elements: elements.map(publicElement) };
  return { ...rendered, app, hash, ...details };
}

export function observeDump(dump: string, options?: ObservationOptions): Observation {
  return observationOf(new RefTable().assign(readScreen(dump)), options);
}
