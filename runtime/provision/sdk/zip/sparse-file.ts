import { open } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { formatBytes, MIB } from "../../../../schemas/sizes.ts";

const HOLE = Buffer.alloc(64 * 1024);
const FLUSH_EVERY_BYTES = 128 * MIB;

export interface Written {
  size: number;
  crc32: number;
}

/** The stretches of `chunk` that are not holes, for a chunk that starts at `position` in its file. */
function* dataRuns(chunk: Buffer, position: number): Generator<[start: number, end: number]> {
  let runStart = 0;
  for (let start = 0, end; start < chunk.length; start = end) {
    end = Math.min(start + HOLE.length - ((position + start) % HOLE.length), chunk.length);
    if (HOLE.compare(chunk, start, end, 0, end - start) !== 0) continue;
    if (start > runStart) yield [runStart, start];
    runStart = end;
  }
  if (chunk.length > runStart) yield [runStart, chunk.length];
}

/** Writes a file, leaving holes for zeros: much of a system image is empty. */
export async function writeSparse(
  path: string,
  chunks: AsyncIterable<Buffer>,
  maxBytes: number,
): Promise<Written> {
  const file = await open(path, "w");
  const written = { size: 0, crc32: 0 };
  let flushing: Promise<unknown> = Promise.resolve();
  let unflushed = 0;
  try {
    for await (const chunk of chunks) {
      if (written.size + chunk.length > maxBytes) {
        throw new Error(`an entry grows past ${formatBytes(maxBytes)}`);
      }
      for (const [start, end] of dataRuns(chunk, written.size)) {
        for (let at = start; at < end;) {
          at += (await file.write(chunk, at, end - at, written.size + at)).bytesWritten;
        }
        unflushed += end - start;
      }
      written.crc32 = crc32(chunk, written.crc32);
      written.size += chunk.length;
      if (unflushed > FLUSH_EVERY_BYTES) {
        // Flushing as we go leaves little to wait for at the end.
        flushing = flushing.then(() => file.datasync());
        flushing.catch(() => undefined);
        unflushed = 0;
      }
    }
    await file.truncate(written.size);
    await flushing;
    return written;
  } finally {
    await file.close();
  }
}
