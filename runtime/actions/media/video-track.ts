// Raw frames into H.264 at a steady rate. They go to ffmpeg as IVF, the plainest wrapping that gives
// each a time, so a still screen is sent once and a dropped frame shifts nothing.
import type { Size } from "../../../schemas/generated/actions.ts";
import { MIB } from "../../../schemas/sizes.ts";
import { resize, type Picture } from "../pictures/picture.ts";
import { Ffmpeg } from "./ffmpeg.ts";

export const BIT_RATE = 8_000_000;
const MOST_QUEUED = 128 * MIB;

export interface VideoOptions {
  folder: string;
  file: string;
  fps: number;
  /** Android's rotation, where that shows sideways on the panel. */
  quarterTurns: number;
}

function fileHeader({ width, height }: Size, fps: number): Buffer {
  const header = Buffer.alloc(32);
  header.write("DKIF");
  header.writeUInt16LE(header.length, 6);
  header.write("RGBA", 8);
  header.writeUInt16LE(width, 12);
  header.writeUInt16LE(height, 14);
  header.writeUInt32LE(fps, 16);
  header.writeUInt32LE(1, 20);
  return header;
}

function ffmpegArguments({ file, fps, quarterTurns }: VideoOptions): string[] {
  const filters = [
    ...([[], ["transpose=cclock"], ["hflip", "vflip"], ["transpose=clock"]][quarterTurns] ?? []),
    "crop=trunc(iw/2)*2:trunc(ih/2)*2:0:0",
    ...["scale=out_color_matrix=bt709", "format=yuv420p", `fps=${fps}:eof_action=pass`],
  ];
  return [
    ...["-f", "ivf", "-c:v", "rawvideo", "-probesize", "32", "-i", "pipe:0"],
    ...["-vf", filters.join(","), "-c:v", "h264", "-preset", "ultrafast", "-crf", "20"],
    ...["-maxrate", String(BIT_RATE), "-bufsize", String(2 * BIT_RATE)],
    ...["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709", file],
  ];
}

/** A copy of the pixels, with bars if the screen was turned or folded meanwhile. */
export function letterbox(picture: Picture, { width, height }: Size): Buffer {
  if (picture.width === width && picture.height === height) return Buffer.from(picture.data);
  const scale = Math.min(1, width / picture.width, height / picture.height);
  const side = (length: number): number => Math.max(1, Math.floor(length * scale));
  const inner = resize(picture, { width: side(picture.width), height: side(picture.height) });
  const [left, top] = [(width - inner.width) >> 1, (height - inner.height) >> 1];
  const [data, stride] = [Buffer.alloc(width * height * 4), inner.width * 4];
  for (let y = 0; y < inner.height; y++)
    inner.data.copy(data, ((top + y) * width + left) * 4, y * stride, (y + 1) * stride);
  return data;
}

export class VideoTrack {
  /** Frames that were left out because ffmpeg was behind. */
  dropped = 0;
  readonly #ffmpeg: Ffmpeg;
  readonly #size: Size;
  readonly #fps: number;
  /** Held back, since a later picture may fall in the same slot. */
  #held: { picture: Picture; slot: number; isNew: boolean };

  constructor(first: Picture, options: VideoOptions) {
    this.#size = { width: first.width, height: first.height };
    this.#fps = options.fps;
    this.#held = { picture: first, slot: 0, isNew: true };
    this.#ffmpeg = new Ffmpeg(ffmpegArguments(options), options.folder);
    this.#ffmpeg.input.write(fileHeader(first, options.fps));
  }

  get exited(): Promise<void> {
    return this.#ffmpeg.exited;
  }

  /** With no picture, the last one lasts until then, so ffmpeg need not catch up at the end. */
  show(atMs: number, picture?: Picture): void {
    const [held, slot] = [this.#held, this.#slotAt(atMs)];
    if (slot <= held.slot) {
      if (picture) this.#held = { ...held, picture, isNew: true };
      return;
    }
    const isBehind = this.#ffmpeg.input.writableLength > MOST_QUEUED;
    if (!isBehind) this.#write(held.picture, held.slot);
    else if (picture && held.isNew) this.dropped++;
    const isNew = picture !== undefined || (isBehind && held.isNew);
    this.#held = { picture: picture ?? held.picture, slot, isNew };
  }

  /** Returns the video's length, which is a whole number of frames. */
  async finish(endMs: number): Promise<number> {
    const { picture, slot } = this.#held;
    const last = Math.max(0, this.#slotAt(endMs) - 1);
    if (slot < last) this.#write(picture, slot);
    this.#write(picture, last);
    await this.#ffmpeg.finish();
    return Math.round(((last + 1) * 1000) / this.#fps);
  }

  #slotAt(ms: number): number {
    return Math.round((ms * this.#fps) / 1000);
  }

  #write(picture: Picture, slot: number): void {
    const [header, data] = [Buffer.alloc(12), letterbox(picture, this.#size)];
    header.writeUInt32LE(data.length);
    header.writeUInt32LE(slot, 4);
    this.#ffmpeg.input.write(header);
    this.#ffmpeg.input.write(data);
  }
}
