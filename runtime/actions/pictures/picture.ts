import type { Size } from "../../../schemas/generated/actions.ts";

/** Four bytes to a pixel: red, green, blue, and one that is ignored. Rows run from the top. */
export interface Picture extends Size {
  data: Buffer;
}

/** A way to see the screen. */
export interface Camera {
  /** The screen as it is turned now, at `size`, which has the screen's shape. */
  capture(size: Size): Promise<Picture>;
  /** The same as a PNG, where that is to be had with no work of ours. */
  capturePng?(size: Size): Promise<Buffer | undefined>;
}

const JPEG_QUALITY = 80;

/** Never larger than the screen. A `maxSize` of 0 keeps its size. */
export function fitWithin({ width, height }: Size, maxSize: number): Size & { scale: number } {
  const scale = Math.min(1, (maxSize || Infinity) / Math.max(width, height));
  const side = (length: number): number => Math.max(1, Math.round(length * scale));
  return { width: side(width), height: side(height), scale };
}

/** For each of `count` pixels, where it starts in a span of `length` that lies in the middle of `whole`. */
function edges(count: number, length: number, whole: number): Int32Array {
  const margin = (whole - length) / 2;
  return Int32Array.from({ length: count + 1 }, (_, index) =>
    Math.round(margin + (index * length) / count),
  );
}

/** Averages, so that small text stays legible. Bars around a screen of another shape are cut off. */
export function resize(source: Picture, { width, height }: Size): Picture {
  if (source.width === width && source.height === height) return source;
  const step = Math.min(source.width / width, source.height / height);
  const columns = edges(width, width * step, source.width);
  const rows = edges(height, height * step, source.height);
  const [from, data] = [source.data, Buffer.alloc(width * height * 4, 0xff)];
  for (let y = 0, out = 0; y < height; y++) {
    const top = Math.min(rows[y] ?? 0, source.height - 1);
    const bottom = Math.max(rows[y + 1] ?? 0, top + 1);
    for (let x = 0; x < width; x++, out += 4) {
      const left = Math.min(columns[x] ?? 0, source.width - 1);
      const span = Math.max((columns[x + 1] ?? 0) - left, 1);
      let red = 0;
      let green = 0;
      let blue = 0;
      for (let row = top; row < bottom; row++) {
        const start = (row * source.width + left) * 4;
        for (let at = start; at < start + span * 4; at += 4) {
          red += from[at] ?? 0;
          green += from[at + 1] ?? 0;
          blue += from[at + 2] ?? 0;
        }
      }
      const count = span * (bottom - top);
      data[out] = red / count;
      data[out + 1] = green / count;
      data[out + 2] = blue / count;
    }
  }
  return { width, height, data };
}

// The codecs are loaded late, because most commands never need them. As a chunk of its own, a
// library has only a default export.

export async function encode(
  { width, height, data }: Picture,
  format: "png" | "jpeg",
): Promise<Buffer> {
  if (format === "jpeg")
    return (await import("jpeg-js")).default.encode({ width, height, data }, JPEG_QUALITY).data;
  return (await import("./png.ts")).encodePng({ width, height, data });
}

export async function decodePng(png: Buffer): Promise<Picture> {
  return (await import("pngjs")).default.PNG.sync.read(png);
}

export function isPngOfSize(png: Buffer, { width, height }: Size): boolean {
  return png.length > 24 && png.readUInt32BE(16) === width && png.readUInt32BE(20) === height;
}
