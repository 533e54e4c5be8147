// The text that a model reads. Each token here is paid for on every step of every agent.
import { pointIn } from "./bounds.ts";
import { takesText } from "./roles.ts";
import type { Screen, ScreenElement } from "./screen.ts";
import { tidy, withoutRepeats } from "./words.ts";

export interface Rendered {
  text: string;
  /** Lines were left out. */
  cut: boolean;
}

const DEFAULT_MAX_LINES = 400;
const LONGEST_TEXT = 300;
/** Longer runs with no space are mostly tokens and encoded pictures. */
const UNBROKEN_RUN = /([!-~]{60})[!-~]{40,}/g;
const OFF_SCREEN = "[off screen, from here on]";

function shorten(text: string): string {
  const plain = text.replace(UNBROKEN_RUN, "$1…");
  if (plain.length <= LONGEST_TEXT) return plain;
  return `${plain.slice(0, LONGEST_TEXT).replace(/\p{Cs}$/u, "")}…`;
}

/** An app's text must not pass for a ref or for one of our own lines. */
function disarm(text: string): string {
  return /@e\d|^\[/.test(text) ? JSON.stringify(text) : text;
}

function clueTo({ id, bounds, offScreen }: ScreenElement): string {
  const name = id.slice(id.indexOf("/") + 1);
  if (/^[\w.-]{1,80}$/.test(name) && !name.includes("obfuscated")) return `#${name}`;
  const { x, y } = pointIn(bounds);
  return offScreen ? "" : `at ${x},${y}`;
}

function captionOf(element: ScreenElement): string {
  const { texts, value, role, control } = element;
  const content = takesText(role) && value ? [JSON.stringify(shorten(value))] : [];
  const labels = content.length > 0 ? texts.filter((text) => text !== tidy(value)) : texts;
  const caption = [...withoutRepeats(labels).map(shorten).map(disarm), ...content].join(" | ");
  // The glyphs of an icon font mean nothing outside it.
  const needsClue = control && role !== "list" && !/[^\p{Co}\s|]/u.test(caption);
  return needsClue ? `${caption} ${clueTo(element)}`.trim() : caption;
}

/** One element on one line. */
export function lineOf(element: ScreenElement): string {
  const { ref, role, states, control } = element;
  const kind = control ? role : role === "text" ? "" : `[${role}]`;
  const marks = states.length > 0 ? `[${states.join(" ")}]` : "";
  return [ref, kind, captionOf(element), marks].filter(Boolean).join(" ");
}

function linesOf({ elements }: Screen): string[] {
  const shown = elements.filter(({ offScreen, repeats }) => !offScreen && !repeats);
  const hidden = elements.filter((it) => it.offScreen && (it.control || it.texts.length > 0));
  const indented = shown.map((element) => " ".repeat(element.depth) + lineOf(element));
  return hidden.length > 0 ? [...indented, OFF_SCREEN, ...hidden.map(lineOf)] : indented;
}

function withHeader({ app, hash }: Screen, lines: string[], maxLines: number): Rendered {
  const left = lines.length - maxLines;
  const notice = left > 0 ? [`[${left} more lines cut: raise maxLines, or use find]`] : [];
  const text = [`${app} ${hash}`, ...lines.slice(0, maxLines), ...notice].join("\n");
  return { text, cut: left > 0 };
}

export function renderScreen(screen: Screen, { maxLines = DEFAULT_MAX_LINES } = {}): Rendered {
  const lines = linesOf(screen);
  const empty = ["[nothing to read here: take a screenshot]"];
  return withHeader(screen, lines.length > 0 ? lines : empty, maxLines);
}

/** The lines of `lines` that `others` lacks, counting repeats. */
function missingFrom(others: string[], lines: string[]): string[] {
  const counts = new Map<string, number>();
  for (const line of others) counts.set(line, (counts.get(line) ?? 0) + 1);
  return lines.filter((line) => {
    const count = counts.get(line) ?? 0;
    counts.set(line, count - 1);
    return count <= 0;
  });
}

/** What went and what came. The whole screen, where that is shorter. */
export function renderChanges(
  before: Screen,
  after: Screen,
  { maxLines = DEFAULT_MAX_LINES } = {},
): Rendered {
  if (before.hash === after.hash) return withHeader(after, ["[no change]"], maxLines);
  const visibleLines = ({ elements }: Screen): string[] =>
    elements.filter(({ offScreen }) => !offScreen).map(lineOf);
  const [old, now] = [visibleLines(before), visibleLines(after)];
  const changes = [
    ...missingFrom(now, old).map((line) => `- ${line}`),
    ...missingFrom(old, now).map((line) => `+ ${line}`),
  ];
  if (changes.length >= now.length || before.app !== after.app)
    return renderScreen(after, { maxLines });
  const heading = changes.length > 0 ? "[changes only]" : "[the same things, moved]";
  return withHeader(after, [heading, ...changes], maxLines);
}
