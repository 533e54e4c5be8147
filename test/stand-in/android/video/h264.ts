import type { Picture } from "../system/drawing.ts";
import type { Size } from "../system/machine.ts";

const BLOCK = 16;
const NAL = { slice: "01100001", idr: "01100101", sps: "01100111", pps: "01101000" };
/** mb_type of I_PCM, in an I slice and in a P slice. */
const PCM = { first: 25, later: 30 };

const bits = (value: number, count: number) => value.toString(2).padStart(count, "0");
/** Exp-Golomb codes. */
const ue = (...values: number[]) =>
  values.map((value) => bits(value + 1, 2 * Math.floor(Math.log2(value + 1)) + 1)).join("");
const pack = (text: string) =>
  Buffer.from((text.match(/.{1,8}/g) ?? []).map((byte) => parseInt(byte.padEnd(8, "0"), 2)));

/** BT.601. No sample is zero, so nothing in a slice looks like a start code. */
function toSamples(rgba: Buffer): Buffer {
  const samples = Buffer.alloc(384);
  for (let at = 0; at < 256; at++) {
    const [r = 0, g = 0, b = 0] = [rgba[4 * at], rgba[4 * at + 1], rgba[4 * at + 2]];
    samples[at] = 16 + ((66 * r + 129 * g + 25 * b + 128) >> 8);
    if (at & 0x11) continue;
    const chroma = (at >> 5) * 8 + ((at & 15) >> 1);
    samples[256 + chroma] = 128 + ((112 * b - 38 * r - 74 * g + 128) >> 8);
    samples[320 + chroma] = 128 + ((112 * r - 94 * g - 18 * b + 128) >> 8);
  }
  return samples;
}

/** The guest has no encoder. This one stores each changed block as it is, in Baseline H.264. */
export class Encoder {
  readonly sps: Buffer;
  readonly pps = pack(`${NAL.pps}${ue(0, 0)}00${ue(0, 0, 0)}000${ue(0, 0, 0)}1001`);
  private readonly columns: number;
  private readonly rows: number;
  private readonly converted = new Map<string, Buffer>();
  private readonly shown: Buffer[] = [];
  private previous?: Buffer;
  private count = 0;

  constructor({ width, height }: Size) {
    const [columns, rows] = [Math.ceil(width / BLOCK), Math.ceil(height / BLOCK)];
    const crop = ue(0, (columns * BLOCK - width) / 2, 0, (rows * BLOCK - height) / 2);
    const profile = bits(0x420033, 24);
    this.sps = pack(
      `${NAL.sps}${profile}${ue(0, 0, 2, 1)}0${ue(columns - 1, rows - 1)}111${crop}01`,
    );
    [this.columns, this.rows] = [columns, rows];
  }

  /** One frame, as one NAL unit. */
  encode({ width, pixels }: Picture): Buffer {
    const { previous, columns } = this;
    const number = bits(this.count++ % 16, 4);
    const parts: Buffer[] = [];
    let pending = previous
      ? `${NAL.slice}${ue(0, 5, 0)}${number}000${ue(0, 1)}`
      : `${NAL.idr}${ue(0, 7, 0)}${number}${ue(0)}00${ue(0, 1)}`;
    let skipped = 0;
    for (let row = 0; row < this.rows; row++) {
      const range = [row * BLOCK * width * 4, (row + 1) * BLOCK * width * 4];
      const band = pixels.subarray(...range);
      const same = previous?.subarray(...range).equals(band);
      for (let column = 0, at = row * columns; column < columns; column++, at++) {
        const samples = same ? undefined : this.samplesOf(band, width, column);
        if (!samples || samples === this.shown[at]) skipped++;
        else {
          parts.push(pack(pending + (previous ? ue(skipped, PCM.later) : ue(PCM.first))), samples);
          [pending, skipped, this.shown[at]] = ["", 0, samples];
        }
      }
    }
    this.previous = pixels;
    return Buffer.concat([...parts, pack(`${pending}${skipped ? ue(skipped) : ""}1`)]);
  }

  private samplesOf(band: Buffer, width: number, column: number): Buffer {
    let key = "";
    for (let at = column * BLOCK * 4, y = 0; y < BLOCK; y++, at += width * 4) {
      key += band.toString("latin1", at, at + BLOCK * 4).padEnd(BLOCK * 4, "\0");
    }
    const samples = this.converted.get(key) ?? toSamples(Buffer.from(key, "latin1"));
    this.converted.set(key, samples);
    return samples;
  }
}
