import type { Channel, Endpoint } from "./channel.ts";
import type { Receiver } from "./message-stream.ts";
import type { Method } from "./protocol.ts";

const SHUTDOWN = 5;
const FORMATS = { png: 0, rgba: 1 };
const KEY_EVENTS = { down: 0, up: 1, press: 2 };
const EVDEV = 1;
const FULL_PRESSURE = 1024;

/** Stereo, in signed 16-bit samples. */
export const SOUND = { rate: 48_000, bytesPerSample: 4 };
const SOUND_REQUEST = { samplingRate: SOUND.rate, channels: 1, format: 1 };

export type KeyEvent = keyof typeof KEY_EVENTS;

interface Size {
  width: number;
  height: number;
}

/** Rows run from the top. Times are the emulator's, in microseconds since 1970. */
export interface Frame extends Size {
  data: Buffer;
  timeUs: number;
}

interface Image {
  image?: Buffer;
  format?: Partial<Size>;
  timestampUs?: number;
}

/** Nothing while the display is off. */
function frameOf({ image, format, timestampUs }: Image, isRaw: boolean): Frame | undefined {
  const { width = 0, height = 0 } = format ?? {};
  // Its buffer may be longer than the picture.
  const length = isRaw ? width * height * 4 : image?.length;
  if (!image || !length || image.length < length) return undefined;
  const timeUs = timestampUs || Date.now() * 1000;
  return { width, height, data: image.subarray(0, length), timeUs };
}

/** The emulator's gRPC service. */
export class Controller {
  readonly #locate: () => Promise<Endpoint>;
  #channel: Promise<Channel> | undefined;

  /** A function is asked again after each failure, since a restart changes the port and token. */
  constructor(port: number | (() => Promise<Endpoint>), token?: string) {
    this.#locate = typeof port === "number" ? () => Promise.resolve({ port, token }) : port;
  }

  isVega(): Promise<boolean> {
    return this.#use((channel) => Promise.resolve(channel.isVega));
  }

  /** A value of its config.ini. */
  async hardware(name: string): Promise<string | undefined> {
    const status = (await this.#call("getStatus", {})) as {
      hardwareConfig?: { entry?: { key: string; value?: string }[] };
    };
    return status.hardwareConfig?.entry?.find(({ key }) => key === name)?.value;
  }

  /** A PNG at full size. */
  async screenshot(): Promise<Buffer> {
    return (await this.picture("png")).data;
  }

  /** The emulator scales it to fit `within`. */
  async picture(format: keyof typeof FORMATS, within?: Size): Promise<Frame> {
    const frame = await this.pictureIfOn(format, within);
    if (!frame) throw new Error("The emulator's display is off.");
    return frame;
  }

  async pictureIfOn(format: keyof typeof FORMATS, within?: Size): Promise<Frame | undefined> {
    const reply = await this.#call("getScreenshot", { format: FORMATS[format], ...within });
    return frameOf(reply as Image, format === "rgba");
  }

  /** One RGBA frame at once, and then one whenever the guest has drawn. */
  followPictures(within: Size, signal: AbortSignal, show: Receiver<Frame>): Promise<void> {
    const request = { format: FORMATS.rgba, ...within };
    return this.#follow("streamScreenshot", request, signal, (image: Image) => {
      const frame = frameOf(image, true);
      return frame && show(frame);
    });
  }

  /** Nothing comes during silence. */
  followSound(signal: AbortSignal, hear: (samples: Buffer, endUs: number) => void): Promise<void> {
    type Packet = { audio?: Buffer; timestamp?: number };
    return this.#follow("streamAudio", SOUND_REQUEST, signal, ({ audio, timestamp }: Packet) => {
      if (audio) hear(audio, timestamp || Date.now() * 1000);
    });
  }

  /** In the panel's own pixels, however Android has turned or scaled its screen. */
  async touch({ x, y }: { x: number; y: number }, isDown: boolean): Promise<void> {
    await this.#call("sendTouch", { touches: [{ x, y, pressure: isDown ? FULL_PRESSURE : 0 }] });
  }

  /** `key` is a W3C key value, or Linux's code for a key. */
  async key(key: string | number, event: KeyEvent): Promise<void> {
    const named = typeof key === "string" ? { key } : { codeType: EVDEV, keyCode: key };
    await this.#call("sendKey", { ...named, eventType: KEY_EVENTS[event] });
  }

  /** Printable ASCII, under 1 KB. */
  async type(text: string): Promise<void> {
    await this.#call("sendKey", { text });
  }

  async readClipboard(): Promise<string> {
    return ((await this.#call("getClipboard", {})) as { text?: string }).text ?? "";
  }

  async writeClipboard(text: string): Promise<void> {
    await this.#call("setClipboard", { text });
  }

  /** Like closing its window: the disks are flushed, but Android is not told. */
  async shutDown(): Promise<void> {
    await this.#call("setVmState", { state: SHUTDOWN });
  }

  /** A later call opens a new channel. */
  close(): void {
    this.#channel?.then((channel) => channel.close()).catch(() => undefined);
    this.#channel = undefined;
  }

  async #open(): Promise<Channel> {
    const endpoint = await this.#locate();
    // Loaded late, because most commands never need gRPC.
    return (await import("./channel.ts")).Channel.open(endpoint);
  }

  #use<T>(work: (channel: Channel) => Promise<T>): Promise<T> {
    return (this.#channel ??= this.#open()).then(work).catch((error: unknown) => {
      this.close();
      throw error;
    });
  }

  #call(name: Method, request: object): Promise<unknown> {
    return this.#use((channel) => channel.call(name, request));
  }

  #follow(...call: Parameters<Channel["follow"]>): Promise<void> {
    return this.#use((channel) => channel.follow(...call));
  }
}
