import { PassThrough, pipeline } from "node:stream";
import { createInflateRaw } from "node:zlib";
import { MIB } from "../../../../schemas/sizes.ts";
import type { GrowingFile } from "../../downloads/partial-file.ts";
import { type Written, writeSparse } from "./sparse-file.ts";

export const STORED = 0;
const DEFLATED = 8;
export const MAX_UNPACKED_BYTES = 128 * 1024 * MIB;
const SMALL_CHUNK = 64 * 1024;
const CHUNKS_AHEAD = 4;

export interface EntryData {
  /** Where the data starts in the archive. */
  start: number;
  method: number;
  /** Unknown while an entry with a data descriptor is arriving. */
  compressedSize?: number;
  size?: number;
}

export interface Extracted extends Written {
  start: number;
  compressedSize: number;
}

/** Each chunk is valid until the next is asked for. Fresh buffers would cost more in collection. */
async function* chunksOf(archive: GrowingFile, entry: EntryData): AsyncGenerator<Buffer> {
  const end = entry.start + (entry.compressedSize ?? Infinity);
  // Most entries are small, and what is read past the end of one is wasted.
  let buffer = Buffer.allocUnsafe(SMALL_CHUNK);
  for (let at = entry.start; at < end;) {
    const chunk = await archive.read(at, buffer.subarray(0, Math.min(buffer.length, end - at)));
    if (chunk.length === 0) return;
    at += chunk.length;
    yield chunk;
    if (at < end && buffer.length < 4 * MIB) buffer = Buffer.allocUnsafe(buffer.length * 4);
  }
}

/** Writes one entry's content to `path`. A deflate stream marks its own end, so needs no size. */
export async function extractData(
  archive: GrowingFile,
  entry: EntryData,
  path: string,
): Promise<Extracted> {
  const { start, method, size } = entry;
  const maxBytes = Math.min(size ?? Infinity, MAX_UNPACKED_BYTES);
  if (method === STORED) {
    const written = await writeSparse(path, chunksOf(archive, entry), maxBytes);
    return { ...written, start, compressedSize: written.size };
  }
  if (method !== DEFLATED) throw new Error(`an entry uses compression method ${method}`);

  const inflater = createInflateRaw({ chunkSize: Math.min(Math.max(maxBytes, SMALL_CHUNK), MIB) });
  inflater.on("error", () => undefined);
  const feed = async (): Promise<void> => {
    let fed = 0;
    for await (const chunk of chunksOf(archive, entry)) {
      fed += chunk.length;
      await new Promise((resolve) => inflater.write(chunk, resolve));
      if (inflater.bytesWritten < fed || inflater.destroyed) return;
    }
    inflater.end();
  };
  feed().catch((error: unknown) => inflater.destroy(error as Error));
  // zlib goes on while earlier chunks are written. As objects, they are not joined by copying.
  const ahead = new PassThrough({ objectMode: true, highWaterMark: CHUNKS_AHEAD / 2 });
  pipeline(inflater, ahead, () => undefined);
  try {
    const written = await writeSparse(path, ahead, maxBytes);
    return { ...written, start, compressedSize: inflater.bytesWritten };
  } finally {
    inflater.destroy();
  }
}
