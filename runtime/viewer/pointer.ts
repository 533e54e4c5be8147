// noVNC's own pointer handling cannot follow a turned picture, and makes mouse gestures of touches.
// Android wants the finger as it is, so the page sends RFB's pointer message itself.
import type { Size } from "./layout.ts";

const POINTER_EVENT = 5;
const [PRESSED, WHEEL_UP, WHEEL_DOWN] = [1, 8, 16];
const WHEEL_STEP = 50;

export interface PointerTarget {
  /** Of the engine's picture, in its own pixels. */
  size(): Size | undefined;
  send(message: Uint8Array<ArrayBuffer>): void;
  focus(): void;
}

export function trackPointer(picture: HTMLElement, target: PointerTarget): void {
  let [buttons, x, y, scrolled] = [0, 0, 0, 0];
  const send = (mask: number): void =>
    target.send(Uint8Array.of(POINTER_EVENT, mask, x >> 8, x, y >> 8, y));

  /** Offsets are in the element's own coordinates, however it is turned. */
  const moveTo = ({ offsetX, offsetY }: MouseEvent): void => {
    const { width = 1, height = 1 } = target.size() ?? {};
    const along = (fraction: number, pixels: number): number =>
      Math.max(0, Math.min(Math.floor(fraction * pixels), pixels - 1));
    x = along(offsetX / picture.offsetWidth, width);
    y = along(offsetY / picture.offsetHeight, height);
  };

  picture.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    picture.setPointerCapture(event.pointerId);
    moveTo(event);
    send(0);
    send((buttons = PRESSED));
  });
  picture.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    moveTo(event);
    send(buttons);
  });
  // Follows a release and a cancellation alike.
  picture.addEventListener("lostpointercapture", (event) => {
    if (event.isPrimary) send((buttons = 0));
  });
  picture.addEventListener("mousedown", (event) => {
    event.preventDefault();
    target.focus();
  });
  picture.addEventListener("wheel", (event) => {
    event.preventDefault();
    scrolled +=
      event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * WHEEL_STEP;
    if (Math.abs(scrolled) < WHEEL_STEP) return;
    send(buttons | (scrolled < 0 ? WHEEL_UP : WHEEL_DOWN));
    send(buttons);
    scrolled = 0;
  });
}
