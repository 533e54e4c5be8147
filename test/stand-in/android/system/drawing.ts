import { crc32, deflateSync } from "node:zlib";
import type { Size } from "./machine.ts";

/** A filled rectangle, with a line of white text in its middle. */
export interface View extends Size {
  x: number;
  y: number;
  color: number;
  text?: string;
}

/** Views from back to front. */
export interface Scene extends Size {
  views: View[];
}

export interface Picture extends Size {
  pixels: Buffer;
}

// A PSF version 1 font: a header, then a byte for each row of each glyph.
const GLYPH = { header: 4, width: 8, height: 16 };

/** How a scene sits in a picture of another shape: scaled, and centred between black bars. */
export function fit(scene: Size, picture: Size): { scale: number; left: number; top: number } {
  const scale = Math.min(picture.width / scene.width, picture.height / scene.height);
  const left = (picture.width - scene.width * scale) / 2;
  return { scale, left, top: (picture.height - scene.height * scale) / 2 };
}

export function turnedSize({ width, height }: Size, quarters: number): Size {
  return quarters % 2 ? { width: height, height: width } : { width, height };
}

/** Turns a picture clockwise. */
export function turn(picture: Picture, quarters: number): Picture {
  if (quarters === 0) return picture;
  const { width, height } = picture;
  const from = new Uint32Array(picture.pixels.buffer);
  const to = new Uint32Array(from.length);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) to[x * height + height - 1 - y] = from[y * width + x] ?? 0;
  }
  return turn({ ...turnedSize(picture, 1), pixels: Buffer.from(to.buffer) }, quarters - 1);
}

export function draw(scene: Scene, size: Size, font: Buffer, order: "rgba" | "bgra"): Picture {
  const { width, height } = size;
  const words = new Uint32Array(width * height);
  const fill = (x: number, y: number, right: number, bottom: number, color: number) => {
    const swapped = ((color & 0xff) << 16) | (color & 0xff00) | (color >> 16);
    const word = 0xff000000 | (order === "bgra" ? color : swapped);
    const [from, to] = [Math.max(0, Math.round(x)), Math.min(width, Math.round(right))];
    for (let row = Math.max(0, Math.round(y)); row < Math.min(height, Math.round(bottom)); row++) {
      words.fill(word, row * width + from, row * width + to);
    }
  };
  fill(0, 0, width, height, 0);
  const { scale, left, top } = fit(scene, size);
  for (const view of scene.views) {
    const [x, y] = [left + view.x * scale, top + view.y * scale];
    const [w, h] = [view.width * scale, view.height * scale];
    fill(x, y, x + w, y + h, view.color);
    const text = (view.text ?? "").replace(/[^ -~]/g, "?");
    const dot = Math.min((h * 0.6) / GLYPH.height, (w * 0.9) / (text.length * GLYPH.width));
    for (let index = 0; index < text.length; index++) {
      const glyphX = x + w / 2 + (index - text.length / 2) * GLYPH.width * dot;
      for (let row = 0; row < GLYPH.height; row++) {
        const bits = font[GLYPH.header + text.charCodeAt(index) * GLYPH.height + row] ?? 0;
        const rowY = y + h / 2 + (row - GLYPH.height / 2) * dot;
        for (let column = 0; bits && column < GLYPH.width; column++) {
          const first = column;
          while (bits & (0x80 >> column)) column++;
          if (column > first)
            fill(glyphX + first * dot, rowY, glyphX + column * dot, rowY + dot, 0xffffff);
        }
      }
    }
  }
  return { width, height, pixels: Buffer.from(words.buffer) };
}

function chunk(type: string, data: Buffer): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

/** pngjs filters each byte in JavaScript, which takes an emulated CPU many seconds. */
export function toPng({ width, height, pixels }: Picture): Buffer {
  const stride = width * 4;
  const rows = Buffer.alloc((stride + 1) * height);
  for (let y = 0; y < height; y++) {
    pixels.copy(rows, y * (stride + 1) + 1, y * stride, (y + 1) * stride);
  }
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 6, 0, 0, 0]);
  header.writeUInt32BE(width);
  header.writeUInt32BE(height, 4);
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", header),
    chunk("IDAT", deflateSync(rows, { level: 1, chunkSize: 2 ** 20 })),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
