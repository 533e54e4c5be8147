import { Lookalikes, type Identity } from "./identity.ts";
import type { Screen } from "./screen.ts";

export interface SavedRefs {
  version: 1;
  next: number;
  /** Oldest first. */
  refs: [string, Identity][];
}

/** Beyond those on the screen now. */
const REMEMBERED_REFS = 500;

export function isRef(target: string): boolean {
  return /^@e\d+$/.test(target);
}

/** Names controls. A control keeps its ref from look to look, and no ref is given out twice. */
export class RefTable {
  #next: number;
  readonly #identities: Map<string, Identity>;

  constructor(saved?: SavedRefs) {
    this.#next = saved?.next ?? 1;
    this.#identities = new Map(saved?.refs);
  }

  toJSON(): SavedRefs {
    return { version: 1, next: this.#next, refs: [...this.#identities] };
  }

  identityOf(ref: string): Identity | undefined {
    return this.#identities.get(ref);
  }

  /** Gives each control of the screen its ref. */
  assign(screen: Screen): Screen {
    const lookalikes = new Lookalikes(screen);
    for (const element of screen.elements) element.ref = undefined;
    for (const [ref, identity] of this.#identities) {
      const { sure } = lookalikes.find(identity);
      if (sure) sure.ref = ref;
    }
    let shown = 0;
    for (const [element, identity] of lookalikes.identities()) {
      element.ref ??= `@e${this.#next++}`;
      this.#identities.delete(element.ref);
      this.#identities.set(element.ref, identity);
      shown++;
    }
    for (const ref of this.#identities.keys()) {
      if (this.#identities.size <= shown + REMEMBERED_REFS) break;
      this.#identities.delete(ref);
    }
    return screen;
  }
}
