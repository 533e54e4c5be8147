import type { GrowingFile } from "../../downloads/partial-file.ts";
import { type EntryData, STORED } from "./entry-data.ts";

const SIGNATURE = Buffer.from("PK\x03\x04", "latin1");
const HEADER_BYTES = 30;
const HAS_DESCRIPTOR = 8;
const ZIP64_FIELD = 1;
const IN_ZIP64_FIELD = 0xffffffff;

function zip64Sizes(extra: Buffer): Pick<EntryData, "size" | "compressedSize"> {
  let at = 0;
  while (extra.readUInt16LE(at) !== ZIP64_FIELD) at += 4 + extra.readUInt16LE(at + 2);
  return {
    size: Number(extra.readBigUInt64LE(at + 4)),
    compressedSize: Number(extra.readBigUInt64LE(at + 12)),
  };
}

/** The entry whose local header is at `position`, if there is one and its end can be found. */
export async function readLocalHeader(
  archive: GrowingFile,
  position: number,
): Promise<EntryData | undefined> {
  const header = await archive.read(position, Buffer.alloc(HEADER_BYTES));
  if (!header.subarray(0, 4).equals(SIGNATURE)) return undefined;
  const method = header.readUInt16LE(8);
  const [compressedSize, size] = [header.readUInt32LE(18), header.readUInt32LE(22)];
  const extraStart = position + HEADER_BYTES + header.readUInt16LE(26);
  const start = extraStart + header.readUInt16LE(28);
  const sizes = [compressedSize, size].includes(IN_ZIP64_FIELD)
    ? zip64Sizes(await archive.read(extraStart, Buffer.alloc(start - extraStart)))
    : { compressedSize, size };
  const sizesFollow = (header.readUInt16LE(6) & HAS_DESCRIPTOR) !== 0;
  // A stored entry that gives no size is taken as empty, as folders are. If it is not, no header follows.
  return sizesFollow && method !== STORED ? { start, method } : { start, method, ...sizes };
}

/** Steps over a data descriptor, which has four lengths and nothing that tells them apart. */
export async function findNextHeader(archive: GrowingFile, dataEnd: number): Promise<number> {
  const after = await archive.read(dataEnd, Buffer.alloc(28));
  const gap = [0, 16, 24, 12, 20].find((at) => after.subarray(at, at + 4).equals(SIGNATURE));
  return dataEnd + (gap ?? 0);
}
