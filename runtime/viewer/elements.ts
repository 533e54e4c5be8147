function byId<E extends HTMLElement>(id: string, kind: new () => E): E {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`The page has no ${kind.name} #${id}.`);
}

export const part = (id: string): HTMLElement => byId(id, HTMLElement);
export const button = (id: string): HTMLButtonElement => byId(id, HTMLButtonElement);
export const field = (id: string): HTMLInputElement => byId(id, HTMLInputElement);
export const dialog = (id: string): HTMLDialogElement => byId(id, HTMLDialogElement);

/** Always text, never markup. Unchanged text is left alone, or a screen reader would repeat it. */
export function setText(id: string, text = ""): void {
  if (part(id).textContent !== text) part(id).textContent = text;
}

const TOAST_MS = 4000;
let toastTimer: number | undefined;

export function toast(text: string, ms = TOAST_MS): void {
  setText("toast", text);
  window.clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => setText("toast"), ms);
}
