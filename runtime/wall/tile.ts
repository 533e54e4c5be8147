import { formatDuration } from "../../schemas/sizes.ts";
import type { MemberStatus } from "../fleet/protocol.ts";
import { ask } from "../viewer/session.ts";

export function find(parent: ParentNode, selector: string): HTMLElement {
  return parent.querySelector(selector) as HTMLElement;
}

/** One device on the wall. */
export class Tile {
  readonly element: HTMLElement;
  readonly #number: number;
  readonly #picture: HTMLImageElement;
  #hasScreen = false;
  #isDrawing = false;
  #drawnAt = -Infinity;

  constructor(number: number) {
    const { content } = find(document, "template") as HTMLTemplateElement;
    this.element = find(content.cloneNode(true) as DocumentFragment, "article");
    this.#picture = find(this.element, "img") as HTMLImageElement;
    this.#number = number;
  }

  /** How long its picture has been shown. 0 if it needs none now. */
  get pictureAgeMs(): number {
    const { top, bottom } = this.element.getBoundingClientRect();
    const isWanted = this.#hasScreen && !this.#isDrawing && bottom > 0 && top < innerHeight;
    return isWanted ? performance.now() - this.#drawnAt : 0;
  }

  show({ name, state, image, holder, heldSeconds = 0, problem, failure }: MemberStatus): void {
    const trouble = problem ?? (state === "failed" ? failure?.message : undefined);
    const held = holder && `for ${formatDuration(heldSeconds * 1000)}`;
    const texts = {
      h2: name,
      ".state": state,
      ".holder": holder,
      ".detail": trouble ?? held ?? image,
    };
    for (const [selector, text = ""] of Object.entries(texts))
      Object.assign(find(this.element, selector), { textContent: text, title: text });
    this.element.dataset.state = state;
    this.#picture.alt = `The screen of ${name}`;
    this.#hasScreen = ["free", "held", "draining"].includes(state);
    if (!this.#hasScreen) this.#picture.hidden = true;
  }

  async draw(): Promise<void> {
    this.#isDrawing = true;
    try {
      const { jpeg } = await ask<{ jpeg: string }>(`thumbnails/${this.#number}`);
      this.#picture.src = `data:image/jpeg;base64,${jpeg}`;
      this.#picture.hidden = !this.#hasScreen;
    } catch (error) {
      this.#picture.hidden = true;
      throw error;
    } finally {
      [this.#isDrawing, this.#drawnAt] = [false, performance.now()];
    }
  }
}
