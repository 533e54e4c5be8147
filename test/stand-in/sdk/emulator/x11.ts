import { EventEmitter, once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { u16, u32 } from "../../android/bytes.ts";
import type { Picture } from "../../android/system/drawing.ts";
import type { Point } from "../../android/system/input.ts";
import type { Size } from "../../android/system/machine.ts";

// The few requests and events of the X11 core protocol that a window with a picture needs.
const REQUEST = {
  createWindow: 1,
  destroyWindow: 4,
  mapWindow: 8,
  changeProperty: 18,
  createGc: 55,
  putImage: 72,
  getKeyboardMapping: 101,
};
const EVENT = { keyPress: 2, buttonPress: 4, buttonRelease: 5, motion: 6, expose: 12 };
/** KeyPress, ButtonPress, ButtonRelease, Button1Motion and Exposure. */
const EVENT_MASK = 0x1 | 0x4 | 0x8 | 0x100 | 0x8000;
const [CW_EVENT_MASK, WM_NAME, STRING, Z_PIXMAP] = [0x800, 39, 31, 2];
const MAX_REQUEST_BYTES = 200_000;
const COOKIE = "MIT-MAGIC-COOKIE-1";

const padded = (bytes: Buffer) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3)]);

/** An authority file's entries are a family and four counted strings: host, display, kind, secret. */
function cookieFor(display: string): Buffer | undefined {
  const path = process.env.XAUTHORITY || join(homedir(), ".Xauthority");
  const file = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  for (let at = 0; at < file.length;) {
    at += 2;
    const [, number, kind, secret] = [0, 1, 2, 3].map(() =>
      file.subarray(at + 2, (at += 2 + file.readUInt16BE(at))),
    );
    if (kind?.toString() === COOKIE && ["", display].includes(String(number))) return secret;
  }
}

async function open(display: string): Promise<Socket> {
  const socket = connect(`/tmp/.X11-unix/X${display}`);
  await once(socket, "connect");
  const cookie = cookieFor(display) ?? Buffer.alloc(0);
  const kind = Buffer.from(cookie.length > 0 ? COOKIE : "");
  socket.write(
    Buffer.concat([u16(0x6c, 11, 0, kind.length, cookie.length, 0), padded(kind), padded(cookie)]),
  );
  return socket;
}

async function read(socket: Socket, count: number): Promise<Buffer> {
  for (;;) {
    const bytes = socket.read(count) as Buffer | null;
    if (bytes?.length === count) return bytes;
    if (bytes || !socket.readable)
      throw new Error("The X11 connection broke (error 1). Did the X11 server die?");
    await once(socket, "readable");
  }
}

export interface XWindow extends EventEmitter<{
  expose: [];
  pointer: [pressed: boolean, at: Point];
  key: [keysym: number];
}> {
  /** Takes BGRA. */
  show(picture: Picture): void;
  close(): void;
}

export class XDisplay {
  readonly size: Size;
  private readonly root: number;
  private readonly windows = new Map<number, XWindow>();
  private nextId: number;

  private constructor(
    private readonly socket: Socket,
    private readonly setup: Buffer,
  ) {
    const screen = 32 + ((setup.readUInt16LE(16) + 3) & ~3) + 8 * setup.readUInt8(21);
    this.nextId = setup.readUInt32LE(4);
    this.root = setup.readUInt32LE(screen);
    this.size = { width: setup.readUInt16LE(screen + 20), height: setup.readUInt16LE(screen + 22) };
  }

  /** Reaches a local display of 24 bits. */
  static async connect(name: string): Promise<XDisplay> {
    const socket = await open(/^:(\d+)/.exec(name)?.[1] ?? "");
    socket.on("error", () => undefined).on("close", () => socket.emit("readable"));
    const header = await read(socket, 8);
    if (header[0] !== 1) throw new Error("The X server refused the connection.");
    return new XDisplay(socket, await read(socket, 4 * header.readUInt16LE(6)));
  }

  /** Delivers events until the server goes, which it reports by rejecting. */
  async run(): Promise<never> {
    const [firstKey = 0, lastKey = 0] = this.setup.subarray(26, 28);
    let keysymOf: (code: number, shifted: number) => number = () => 0;
    this.send(REQUEST.getKeyboardMapping, 0, Buffer.of(firstKey, lastKey - firstKey + 1, 0, 0));
    for (;;) {
      const event = await read(this.socket, 32);
      const [kind, detail] = [event.readUInt8(0) & 0x7f, event.readUInt8(1)];
      if (kind === 1) {
        const table = await read(this.socket, 4 * event.readUInt32LE(4));
        const at = (code: number, column: number) =>
          table.readUInt32LE(4 * ((code - firstKey) * detail + column));
        keysymOf = (code, shifted) => at(code, shifted) || at(code, 0);
      }
      const window = this.windows.get(event.readUInt32LE(kind === EVENT.expose ? 4 : 12));
      const at = { x: event.readInt16LE(24), y: event.readInt16LE(26) };
      if (kind === EVENT.expose) window?.emit("expose");
      if (kind === EVENT.keyPress)
        window?.emit("key", keysymOf(detail, event.readUInt16LE(28) & 1));
      if (kind === EVENT.motion || (kind === EVENT.buttonPress && detail === 1))
        window?.emit("pointer", true, at);
      if (kind === EVENT.buttonRelease && detail === 1) window?.emit("pointer", false, at);
    }
  }

  createWindow(title: string, { x, y, width, height }: Point & Size): XWindow {
    const [id, gc] = [++this.nextId, ++this.nextId];
    const name = Buffer.from(title);
    this.send(
      REQUEST.createWindow,
      0,
      u32(id, this.root),
      u16(x, y, width, height, 0, 1),
      u32(0, CW_EVENT_MASK, EVENT_MASK),
    );
    this.send(REQUEST.changeProperty, 0, u32(id, WM_NAME, STRING, 8, name.length), padded(name));
    this.send(REQUEST.createGc, 0, u32(gc, id, 0));
    this.send(REQUEST.mapWindow, 0, u32(id));
    const rows = Math.floor(MAX_REQUEST_BYTES / (4 * width));
    const window = Object.assign(new EventEmitter(), {
      show: ({ pixels }: Picture) => {
        for (let top = 0; top < height; top += rows) {
          const band = pixels.subarray(4 * width * top, 4 * width * (top + rows));
          const place = u16(width, band.length / (4 * width), 0, top);
          this.send(REQUEST.putImage, Z_PIXMAP, u32(id, gc), place, Buffer.of(0, 24, 0, 0), band);
        }
      },
      close: () => this.send(REQUEST.destroyWindow, 0, u32(id)),
    }) as XWindow;
    this.windows.set(id, window);
    return window;
  }

  private send(request: number, detail: number, ...parts: Buffer[]): void {
    const body = Buffer.concat(parts);
    this.socket.write(Buffer.concat([Buffer.of(request, detail), u16(1 + body.length / 4), body]));
  }
}
