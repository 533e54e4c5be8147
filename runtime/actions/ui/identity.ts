// Tells a control from its look-alikes, so that it is found again after the layout has moved.
import type { Screen, ScreenElement } from "./screen.ts";

/** Each clue is used only if those before it leave doubt. */
export interface Identity {
  /** App, role, id and name. */
  kind: string;
  /** The first text of its row or dialog. */
  heading?: string;
  /** The plain text just before it. */
  lead: string;
  /** How many of those two it took, when it was seen. */
  clues: number;
  /** Nothing else was of its kind. */
  wasAlone: boolean;
  /** Among controls that no text tells apart. */
  twins?: { count: number; position: number; place: string };
}

interface Sighting {
  element: ScreenElement;
  kind: string;
  lead: string;
  neighbours: Neighbours;
}

interface Neighbours {
  texts: Set<string>;
  heading?: string;
  /** Like a row or a dialog, whose buttons mean what its text says. */
  isSmall: boolean;
}

const SMALL_GROUP = { texts: 4, controls: 4 };
const withoutNumbers = (text: string): string => text.replace(/\p{N}+/gu, "0");
const placeOf = ({ bounds }: ScreenElement): string => Object.values(bounds).join();

function neighboursIn(members: ScreenElement[]): Neighbours {
  // A row that can be tapped has taken up its texts, and opens its own group.
  const isRow = (index: number): boolean =>
    index === 0 && (members[1]?.depth ?? 0) > (members[0]?.depth ?? 0);
  const texts = members.flatMap((it, index) => (it.control && !isRow(index) ? [] : it.texts));
  const controls = members.filter((it) => it.control).length;
  const isSmall = texts.length <= SMALL_GROUP.texts && controls <= SMALL_GROUP.controls;
  return { texts: new Set(texts), heading: texts[0], isSmall };
}

/** The controls of one screen, by what they look like. */
export class Lookalikes {
  readonly #byKind = new Map<string, Sighting[]>();
  readonly #sightings = new Map<ScreenElement, Sighting>();

  constructor({ app, elements }: Screen) {
    const groups = new Map<string, Neighbours>();
    let lead = "";
    for (const element of elements) {
      if (!element.control) {
        lead = element.texts[0] ?? lead;
        continue;
      }
      const [first, last] = element.group ?? [0, -1];
      const key = `${first},${last}`;
      const neighbours = groups.get(key) ?? neighboursIn(elements.slice(first, last + 1));
      groups.set(key, neighbours);
      const kind = JSON.stringify([app, element.role, element.id, element.name]);
      const sighting = { element, kind, lead, neighbours };
      this.#sightings.set(element, sighting);
      const same = this.#byKind.get(kind);
      if (same) same.push(sighting);
      else this.#byKind.set(kind, [sighting]);
    }
  }

  ofKind(kind: string): ScreenElement[] {
    return (this.#byKind.get(kind) ?? []).map(({ element }) => element);
  }

  *identities(): Iterable<[ScreenElement, Identity]> {
    for (const { element, kind, lead, neighbours } of this.#sightings.values()) {
      const isTied = neighbours.isSmall && !element.scrollable;
      const wasAlone = this.#byKind.get(kind)?.length === 1;
      const identity: Identity = { kind, heading: neighbours.heading, lead, clues: 0, wasAlone };
      const rivals = this.#narrow(identity, isTied ? 1 : 0);
      identity.clues = rivals.clues;
      const { left } = rivals;
      if (left.length > 1) {
        const position = left.findIndex((it) => it.element === element);
        identity.twins = { count: left.length, position, place: placeOf(element) };
      }
      yield [element, identity];
    }
  }

  /** With no candidate it is gone. With candidates but none that is sure, there is doubt. */
  find(identity: Identity): { sure?: ScreenElement; candidates: ScreenElement[] } {
    const candidates = this.#narrow(identity, identity.clues).left.map(({ element }) => element);
    const { twins } = identity;
    if (!twins) return { sure: candidates.length === 1 ? candidates[0] : undefined, candidates };
    const twin = candidates.length === twins.count ? candidates[twins.position] : undefined;
    // In a list, the same position may be another item after a scroll.
    const isSame = twin && (!twin.inList || placeOf(twin) === twins.place);
    return { sure: isSame ? twin : undefined, candidates };
  }

  #narrow({ kind, heading, lead, wasAlone }: Identity, least: number): Narrowed {
    let left = this.#byKind.get(kind) ?? [];
    if (least < 1 && left.length < 2) return { left, clues: 0 };
    // A counter or a clock beside a lone button does not make it another button.
    const mayCount = wasAlone && left.length === 1 && !left[0]?.element.inList;
    const hasHeading = ({ neighbours }: Sighting): boolean =>
      heading === undefined ||
      neighbours.texts.has(heading) ||
      (mayCount && withoutNumbers(neighbours.heading ?? "") === withoutNumbers(heading));
    left = left.filter(hasHeading);
    if (least < 2 && left.length < 2) return { left, clues: 1 };
    return { left: left.filter((it) => it.lead === lead), clues: 2 };
  }
}

interface Narrowed {
  left: Sighting[];
  clues: number;
}
