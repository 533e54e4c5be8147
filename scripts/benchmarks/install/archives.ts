import { createHash } from "node:crypto";
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { constants, crc32, deflateRawSync } from "node:zlib";
import { Zip, type ZipInputFile } from "fflate";

/** The archives of Android 15 with Google APIs: their real sizes, in made-up files. */
const SHAPES = [
  { name: "system-image", size: 1_738_815_903, largeFiles: 1, smallFiles: 20 },
  { name: "emulator", size: 334_378_080, largeFiles: 20, smallFiles: 400 },
  { name: "platform-tools", size: 9_054_187, largeFiles: 5, smallFiles: 10 },
];
const SMALL_FILE_BYTES = 16_384;
/** fflate writes no Zip64. */
const LARGEST_FILE_BYTES = 2 ** 32 - 2;

export interface Archive {
  name: string;
  size: number;
  sha1: string;
  /** Mostly one buffer many times over, so the whole takes little memory. */
  chunks: Uint8Array[];
  /** Sizes by name. Each file repeats the sample. */
  files: Record<string, number>;
}

/**
 * A flushed deflate stream can be followed by another, so the sample is compressed once and
 * repeated, which costs a reader what a whole compression would.
 */
export function generateArchives(sample: Buffer, scale: number): Archive[] {
  const packed = deflateRawSync(sample, { finishFlush: constants.Z_SYNC_FLUSH });
  const ends = new Map<number, Buffer<ArrayBuffer>>();

  function addFile(zip: Zip, filename: string, size: number): void {
    const file: ZipInputFile = { filename, size, crc: 0, compression: 8 };
    zip.add(file);
    for (let left = size; left >= sample.length; left -= sample.length) {
      file.crc = crc32(sample, file.crc);
      file.ondata?.(null, packed, false);
    }
    const rest = sample.subarray(0, size % sample.length);
    const end = ends.get(rest.length) ?? deflateRawSync(rest);
    ends.set(rest.length, end);
    file.crc = crc32(rest, file.crc);
    file.ondata?.(null, end, true);
  }

  return SHAPES.map(({ name, size, largeFiles, smallFiles }) => {
    const chunks: Uint8Array[] = [];
    const hash = createHash("sha1");
    const zip = new Zip((error, chunk) => {
      if (error) throw error;
      chunks.push(chunk);
      hash.update(chunk);
    });
    const unpacked = (size * scale * sample.length) / packed.length;
    const large = Math.min(Math.floor(unpacked / largeFiles), LARGEST_FILE_BYTES);
    const files = Object.fromEntries(
      Array.from({ length: largeFiles + smallFiles }, (_, index) => [
        `${name}-${index}`,
        index < largeFiles ? large : SMALL_FILE_BYTES,
      ]),
    );
    for (const [file, bytes] of Object.entries(files)) addFile(zip, `${name}/${file}`, bytes);
    zip.end();
    const bytes = chunks.reduce((sum, { length }) => sum + length, 0);
    return { name, size: bytes, sha1: hash.digest("hex"), chunks, files };
  });
}

/** Throws unless `paths` has every file of the archives, byte for byte. */
export function requireUnpacked(paths: string[], archives: Archive[], sample: Buffer): void {
  const buffer = Buffer.allocUnsafe(sample.length);
  for (const [name, size] of archives.flatMap(({ files }) => Object.entries(files))) {
    const path = paths.find((found) => found.endsWith(`/${name}`));
    if (!path || statSync(path).size !== size) throw new Error(`${name} is missing or cut short.`);
    const file = openSync(path, "r");
    for (let count; (count = readSync(file, buffer)) > 0;)
      if (sample.compare(buffer, 0, count, 0, count) !== 0) throw new Error(`${path} differs.`);
    closeSync(file);
  }
}
