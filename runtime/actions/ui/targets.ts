// Finds what an action is aimed at. In doubt it refuses: a wrong tap cannot be taken back.
import { DroidkilnError } from "../../../schemas/errors.ts";
import { Lookalikes } from "./identity.ts";
import { isRef, type RefTable } from "./refs.ts";
import { lineOf } from "./render.ts";
import { takesText } from "./roles.ts";
import type { Screen, ScreenElement } from "./screen.ts";
import { containsWords, fold } from "./words.ts";

const MOST_CANDIDATES = 10;
const USE_A_REF = "Name one by its ref, or observe again.";

function listing(opening: string, candidates: ScreenElement[]): string {
  if (candidates.length === 0) return "";
  const more = candidates.length - MOST_CANDIDATES;
  const lines = candidates.slice(0, MOST_CANDIDATES).map((element) => {
    const { left, top } = element.bounds;
    return `  ${lineOf(element)} (${element.offScreen ? "off screen" : `from ${left},${top}`})`;
  });
  return [` ${opening}:`, ...lines, ...(more > 0 ? [`  and ${more} more`] : [])].join("\n");
}

function hasId({ id }: ScreenElement, wanted: string): boolean {
  return id !== "" && (id === wanted || id.slice(id.indexOf("/") + 1) === wanted.replace(/^#/, ""));
}

function byRef(screen: Screen, refs: RefTable, ref: string): ScreenElement {
  const identity = refs.identityOf(ref);
  if (!identity)
    throw new DroidkilnError("REF_STALE", `No recent look showed ${ref}.`, "Observe again.");
  const lookalikes = new Lookalikes(screen);
  const { sure, candidates } = lookalikes.find(identity);
  if (sure && !sure.offScreen) return sure;
  if (sure)
    throw new DroidkilnError("TARGET_NOT_FOUND", `${ref} is off screen.`, "Scroll to it first.");
  refs.assign(screen);
  if (candidates.length > 0) {
    const message = `${ref} can no longer be told from others.${listing("It may be", candidates)}`;
    throw new DroidkilnError("TARGET_AMBIGUOUS", message, USE_A_REF);
  }
  const similar = listing("These look like it", lookalikes.ofKind(identity.kind));
  throw new DroidkilnError("REF_STALE", `${ref} is no longer on the screen.${similar}`, USE_A_REF);
}

/** A label stands for the field that follows it. */
function fieldOf({ elements }: Screen, element: ScreenElement): ScreenElement {
  const next = elements[elements.indexOf(element) + 1];
  return !element.control && next && takesText(next.role) && !next.offScreen ? next : element;
}

function byText(screen: Screen, refs: RefTable, text: string, want?: "field"): ScreenElement {
  const wanted = fold(text);
  const visible = screen.elements.filter(({ offScreen }) => !offScreen);
  // A part is never enough: "Save" is part of "Don't Save".
  const says = ({ texts }: ScreenElement): boolean =>
    [...texts, texts.join(" | ")].some((own) => fold(own) === wanted);
  const saying = wanted ? visible.filter(says) : [];
  const named = saying.length > 0 ? saying : visible.filter((element) => hasId(element, text));
  const matches = [...new Set(want ? named.map((element) => fieldOf(screen, element)) : named)];
  const best = [
    matches.filter(({ role }) => want && takesText(role)),
    matches.filter(({ control }) => control),
    matches,
  ].find(({ length }) => length > 0);
  if (best?.[0] && best.length === 1) return best[0];
  refs.assign(screen);
  const quoted = JSON.stringify(text);
  if (best) {
    const message = `${best.length} things say ${quoted}.${listing("They are", best)}`;
    throw new DroidkilnError("TARGET_AMBIGUOUS", message, USE_A_REF);
  }
  const near = listing("These come close", matching(screen.elements, { text }));
  const hint = "Give the whole text or a ref. If it is further down, scroll to it.";
  throw new DroidkilnError(
    "TARGET_NOT_FOUND",
    `Nothing on the screen says ${quoted}.${near}`,
    hint,
  );
}

/** `target` is a ref, a whole text or a resource id. Call it before the screen is given refs. */
export function findTarget(
  screen: Screen,
  refs: RefTable,
  target: string,
  want?: "field",
): ScreenElement {
  return isRef(target) ? byRef(screen, refs, target) : byText(screen, refs, target, want);
}

export interface Query {
  text?: string;
  id?: string;
  role?: string;
}

function matching(elements: ScreenElement[], { text, id, role }: Query): ScreenElement[] {
  const wanted = text === undefined ? undefined : fold(text);
  return elements.filter(
    (element) =>
      (wanted === undefined || element.texts.some((own) => fold(own).includes(wanted))) &&
      (id === undefined || hasId(element, id)) &&
      (role === undefined || element.role === role),
  );
}

export function findElements({ elements }: Screen, query: Query): ScreenElement[] {
  return matching(elements, query).filter(({ offScreen }) => !offScreen);
}

/** Whether those words are on the screen, in any case. */
export function hasText({ elements }: Screen, text: string): boolean {
  const wanted = fold(text);
  return elements.some(
    ({ offScreen, texts }) => !offScreen && texts.some((own) => containsWords(fold(own), wanted)),
  );
}
