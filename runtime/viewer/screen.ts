import RFB from "@novnc/novnc";
import type { Geometry } from "../server/protocol.ts";
import { field, part } from "./elements.ts";
import { layOut, type Size } from "./layout.ts";
import { trackPointer } from "./pointer.ts";
import { openVncSocket } from "./session.ts";
import { relayTyping } from "./typing.ts";

const CONNECT_TIMEOUT_MS = 15_000;
/** Of 9. Small text smears at noVNC's default. */
const JPEG_QUALITY = 8;

function resize({ style }: HTMLElement, { width, height }: Size): void {
  style.width = `${Math.round(width)}px`;
  style.height = `${Math.round(height)}px`;
}

/** The live picture, and the input that goes back through it. */
export class Screen {
  isConnected = false;
  #link: { client: RFB; socket: WebSocket } | undefined;
  #geometry: Geometry | undefined;
  readonly #picture = part("picture");
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
    new ResizeObserver(() => this.#layOut()).observe(part("stage"));
    // noVNC announces a new size only by resizing its canvas.
    new MutationObserver(() => this.#layOut()).observe(this.#picture, {
      subtree: true,
      attributeFilter: ["width", "height"],
    });
    // Tab stays the page's, or the keyboard could never leave the picture.
    const keepTab = (event: KeyboardEvent): void => {
      if (event.key === "Tab") event.stopPropagation();
    };
    this.#picture.addEventListener("keydown", keepTab, { capture: true });
    trackPointer(this.#picture, {
      size: () => this.#canvas,
      send: (message) => this.#controlled?.socket.send(message),
      focus: () => {
        if (document.activeElement !== field("typing"))
          this.#controlled?.client.focus({ preventScroll: true, focusVisible: false });
      },
    });
    relayTyping(field("typing"), () => this.#controlled?.client);
  }

  get geometry(): Geometry | undefined {
    return this.#geometry;
  }

  set geometry(geometry: Geometry | undefined) {
    this.#geometry = geometry;
    this.#layOut();
  }

  /** Does nothing while a connection is open or under way. */
  connect(viewOnly: boolean): void {
    if (this.#link) return;
    const socket = openVncSocket();
    const client = new RFB(this.#picture, socket);
    Object.assign(client, { viewOnly, background: "none", qualityLevel: JPEG_QUALITY });
    this.#link = { client, socket };
    const timer = setTimeout(() => socket.close(), CONNECT_TIMEOUT_MS);
    const becomes = (isConnected: boolean) => (): void => {
      clearTimeout(timer);
      this.isConnected = isConnected;
      if (!isConnected) this.#link = undefined;
      this.#layOut();
      this.#onChange();
    };
    client.addEventListener("connect", becomes(true));
    client.addEventListener("disconnect", becomes(false));
    this.#canvas?.setAttribute("role", viewOnly ? "img" : "application");
    this.#canvas?.setAttribute("aria-label", "Device screen");
    if (!viewOnly) this.#canvas?.setAttribute("tabindex", "0");
  }

  disconnect(): void {
    this.#link?.socket.close();
  }

  /** What the frame shows, at the picture's own resolution. */
  async capture(): Promise<Blob> {
    const canvas = this.#canvas;
    if (!canvas) throw new Error("There is no picture yet.");
    const { frame, picture, degrees } = layOut(canvas, canvas, this.#geometry);
    const zoom = canvas.width / picture.width;
    const copy = new OffscreenCanvas(
      Math.round(frame.width * zoom),
      Math.round(frame.height * zoom),
    );
    const context = copy.getContext("2d");
    context?.translate(copy.width / 2, copy.height / 2);
    context?.rotate((degrees * Math.PI) / 180);
    context?.drawImage(canvas, -canvas.width / 2, -canvas.height / 2);
    return copy.convertToBlob();
  }

  get #canvas(): HTMLCanvasElement | undefined {
    return this.#picture.querySelector("canvas") ?? undefined;
  }

  get #controlled(): { client: RFB; socket: WebSocket } | undefined {
    return this.isConnected && !this.#link?.client.viewOnly ? this.#link : undefined;
  }

  #layOut(): void {
    const canvas = this.#canvas;
    part("frame").hidden = !this.isConnected || !canvas?.width;
    if (!canvas?.width) return;
    const room = part("stage").getBoundingClientRect();
    const { frame, picture, degrees } = layOut(canvas, room, this.#geometry);
    resize(part("frame"), frame);
    resize(this.#picture, picture);
    document.body.style.setProperty("--slack", `${Math.round(room.width - frame.width)}px`);
    this.#picture.style.rotate = `${degrees}deg`;
  }
}
