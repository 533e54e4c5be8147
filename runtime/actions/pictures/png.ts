// pngjs takes five times as long for a file of about the same size, and blocks meanwhile. This
// leaves the work to zlib's threads, so that frames keep coming in.
import { promisify } from "node:util";
import { constants, crc32, deflate } from "node:zlib";
import type { Picture } from "./picture.ts";

const SIGNATURE = Buffer.from("89504e470d0a1a0a", "hex");
/** Eight bits to a channel, RGBA, and the only compression, filtering and row order. */
const LAYOUT = Buffer.of(8, 6, 0, 0, 0);
const OPAQUE = new Uint32Array(Uint8Array.of(0, 0, 0, 0xff).buffer)[0] ?? 0;
const OPTIONS = { level: constants.Z_BEST_SPEED, chunkSize: 1024 ** 2 };

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function chunk(type: string, body: Buffer): Buffer[] {
  return [uint32(body.length), Buffer.from(type), body, uint32(crc32(body, crc32(type)))];
}

/** Each row follows a zero, which says that it is not filtered. */
function rowsOf({ width, height, data }: Picture): Buffer {
  const pixels = new Uint32Array(width);
  const row = Buffer.from(pixels.buffer);
  const rows = Buffer.alloc((row.length + 1) * height);
  for (let y = 0; y < height; y++) {
    data.copy(row, 0, y * row.length);
    for (let x = 0; x < width; x++) pixels[x] = (pixels[x] ?? 0) | OPAQUE;
    row.copy(rows, y * (row.length + 1) + 1);
  }
  return rows;
}

export async function encodePng(picture: Picture): Promise<Buffer> {
  const header = Buffer.concat([uint32(picture.width), uint32(picture.height), LAYOUT]);
  const compressed = await promisify(deflate)(rowsOf(picture), OPTIONS);
  return Buffer.concat([
    SIGNATURE,
    ...chunk("IHDR", header),
    ...chunk("IDAT", compressed),
    ...chunk("IEND", Buffer.alloc(0)),
  ]);
}
