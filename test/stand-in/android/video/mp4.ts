import type { Size } from "../system/machine.ts";

export interface Sample {
  unit: Buffer;
  ms: number;
}

const u32 = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer).swap32();
const u16 = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer).swap16();
const ONE = 0x10000;
const MATRIX = u32(ONE, 0, 0, 0, ONE, 0, 0, 0, 0x40000000);

function box(type: string, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.concat([u32(8 + body.length), Buffer.from(type), body]);
}

export const FILE_TYPE = box("ftyp", Buffer.from("mp42\0\0\0\0isommp42"));

/** ISO 14496-12 and -15: one video track in one chunk, timed in milliseconds, its index last. */
export function toMp4(
  { width, height }: Size,
  sps: Buffer,
  pps: Buffer,
  samples: Sample[],
): Buffer {
  const duration = samples.reduce((sum, { ms }) => sum + ms, 0);
  const parameters = box(
    "avcC",
    ...[Buffer.of(1), sps.subarray(1, 4), Buffer.of(0xff, 0xe1), u16(sps.length), sps],
    ...[Buffer.of(1), u16(pps.length), pps],
  );
  const entry = box(
    "avc1",
    ...[u32(0, 1, 0, 0, 0, 0), u16(width, height), u32(72 * ONE, 72 * ONE, 0), u16(1)],
    ...[Buffer.alloc(32), u16(24, 0xffff), parameters],
  );
  const tables = box(
    "stbl",
    box("stsd", u32(0, 1), entry),
    box("stts", u32(0, samples.length, ...samples.flatMap(({ ms }) => [1, ms]))),
    box("stss", u32(0, 1, 1)),
    box("stsc", u32(0, 1, 1, samples.length, 1)),
    box("stsz", u32(0, 0, samples.length, ...samples.map(({ unit }) => 4 + unit.length))),
    box("stco", u32(0, 1, FILE_TYPE.length + 8)),
  );
  const place = box("dinf", box("dref", u32(0, 1), box("url ", u32(1))));
  const media = box(
    "mdia",
    box("mdhd", u32(0, 0, 0, 1000, duration, 0)),
    box("hdlr", u32(0, 0), Buffer.from("vide"), Buffer.alloc(13)),
    box("minf", box("vmhd", u32(1, 0, 0)), place, tables),
  );
  const header = box(
    "tkhd",
    u32(7, 0, 0, 1, 0, duration, 0, 0, 0, 0),
    MATRIX,
    u32(width * ONE, height * ONE),
  );
  const movie = box(
    "mvhd",
    u32(0, 0, 0, 1000, duration, ONE, 0x1000000, 0, 0),
    MATRIX,
    u32(0, 0, 0, 0, 0, 0, 2),
  );
  return Buffer.concat([
    FILE_TYPE,
    box("mdat", ...samples.flatMap(({ unit }) => [u32(unit.length), unit])),
    box("moov", movie, box("trak", header, media)),
  ]);
}
