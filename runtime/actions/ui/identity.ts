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

/** In reading order. */
type Controls = ScreenElement[];

interface Sighting {
  index: number;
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

function remembered<K, V>(known: Map<K, V>, key: K, make: () => V): V {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}

/**
 * The controls of one screen, by what they look like. A long list has thousands of one kind, so each
 * clue is looked up in an index, and equal questions share one answer.
 */
export class Lookalikes {
  readonly #sightings = new Map<ScreenElement, Sighting>();
  readonly #byKind: Map<string, Controls>;
  /** For each text, the groups that have it, each as its controls by kind. */
  #groupsByText: Map<string, Map<string, Controls>[]> | undefined;
  readonly #byHeading = new Map<Controls, Map<string, Controls>>();
  readonly #byLead = new Map<Controls, Map<string, Controls>>();

  constructor({ app, elements }: Screen) {
    const groups = new Map<string, Neighbours>();
    let lead = "";
    for (const [index, element] of elements.entries()) {
      if (!element.control) {
        lead = element.texts[0] ?? lead;
        continue;
      }
      const [first, last] = element.group ?? [0, -1];
      const neighbours = remembered(groups, `${first},${last}`, () =>
        neighboursIn(elements.slice(first, last + 1)),
      );
      const kind = JSON.stringify([app, element.role, element.id, element.name]);
      this.#sightings.set(element, { index, kind, lead, neighbours });
    }
    this.#byKind = this.#grouped(this.#sightings.keys(), "kind");
  }

  ofKind(kind: string): Controls {
    return this.#byKind.get(kind) ?? [];
  }

  *identities(): Iterable<[ScreenElement, Identity]> {
    for (const [element, { kind, lead, neighbours }] of this.#sightings) {
      const isTied = neighbours.isSmall && !element.scrollable;
      const wasAlone = this.ofKind(kind).length === 1;
      const identity: Identity = { kind, heading: neighbours.heading, lead, clues: 0, wasAlone };
      const { left, clues } = this.#narrow(identity, isTied ? 1 : 0);
      identity.clues = clues;
      if (left.length > 1) {
        const position = left.indexOf(element);
        identity.twins = { count: left.length, position, place: placeOf(element) };
      }
      yield [element, identity];
    }
  }

  /** With no candidate it is gone. With candidates but none that is sure, there is doubt. */
  find(identity: Identity): { sure?: ScreenElement; candidates: Controls } {
    const candidates = this.#narrow(identity, identity.clues).left;
    const { twins } = identity;
    if (!twins) return { sure: candidates.length === 1 ? candidates[0] : undefined, candidates };
    const twin = candidates.length === twins.count ? candidates[twins.position] : undefined;
    // In a list, the same position may be another item after a scroll.
    const isSame = twin && (!twin.inList || placeOf(twin) === twins.place);
    return { sure: isSame ? twin : undefined, candidates };
  }

  #narrow(identity: Identity, least: number): { left: Controls; clues: number } {
    const alike = this.ofKind(identity.kind);
    if (least < 1 && alike.length < 2) return { left: alike, clues: 0 };
    const left = this.#underHeading(alike, identity);
    if (least < 2 && left.length < 2) return { left, clues: 1 };
    const byLead = remembered(this.#byLead, left, () => this.#grouped(left, "lead"));
    return { left: byLead.get(identity.lead) ?? [], clues: 2 };
  }

  #underHeading(alike: Controls, { kind, heading, wasAlone }: Identity): Controls {
    const [first] = alike;
    if (heading === undefined || !first) return alike;
    if (alike.length === 1) {
      const { neighbours } = this.#sighting(first);
      // A counter or a clock beside a lone button does not make it another button.
      const mayCount = wasAlone && !first.inList;
      const fits =
        neighbours.texts.has(heading) ||
        (mayCount && withoutNumbers(neighbours.heading ?? "") === withoutNumbers(heading));
      return fits ? alike : [];
    }
    const answers = remembered(this.#byHeading, alike, () => new Map<string, Controls>());
    return remembered(answers, heading, () =>
      this.#groupsWith(heading)
        .flatMap((byKind) => byKind.get(kind) ?? [])
        .sort((a, b) => this.#sighting(a).index - this.#sighting(b).index),
    );
  }

  #groupsWith(text: string): Map<string, Controls>[] {
    if (!this.#groupsByText) {
      this.#groupsByText = new Map();
      for (const [{ texts }, controls] of this.#grouped(this.#sightings.keys(), "neighbours")) {
        const byKind = this.#grouped(controls, "kind");
        for (const own of texts) remembered(this.#groupsByText, own, () => []).push(byKind);
      }
    }
    return this.#groupsByText.get(text) ?? [];
  }

  #grouped<K extends keyof Sighting>(
    controls: Iterable<ScreenElement>,
    key: K,
  ): Map<Sighting[K], Controls> {
    const groups = new Map<Sighting[K], Controls>();
    for (const it of controls) remembered(groups, this.#sighting(it)[key], () => []).push(it);
    return groups;
  }

  #sighting(control: ScreenElement): Sighting {
    return this.#sightings.get(control) as Sighting;
  }
}
