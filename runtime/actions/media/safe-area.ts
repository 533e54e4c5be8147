// A TV may cut off the edges of its picture, so only the background belongs there.
import type { Picture } from "../pictures/picture.ts";

export type Edge = "top" | "bottom" | "left" | "right";

export interface Finding {
  background: number;
  /** A corner's pixel counts for both its edges, and once in `total`. */
  counts: Record<Edge | "total", number>;
  marked: Picture;
}

const INTRUDER = Buffer.of(255, 0, 64);
const BORDER = Buffer.of(0, 255, 128);

type Margin = Record<"x" | "y", number>;

function eachInMargin(
  { width, height }: Picture,
  margin: Margin,
  visit: (at: number, x: number, y: number) => void,
): void {
  for (let y = 0; y < height; y++) {
    const isBetween = y >= margin.y && y < height - margin.y;
    for (let x = 0; x < width; x++) {
      if (isBetween && x === margin.x) x = Math.max(x, width - margin.x);
      visit((y * width + x) * 4, x, y);
    }
  }
}

function commonestColour(picture: Picture, margin: Margin): number {
  const tally = new Map<number, number>();
  eachInMargin(picture, margin, (at) => {
    const colour = picture.data.readUIntBE(at, 3);
    tally.set(colour, (tally.get(colour) ?? 0) + 1);
  });
  return [...tally].reduce((most, entry) => (entry[1] > most[1] ? entry : most))[0];
}

function outline({ width, height, data }: Picture, margin: Margin): void {
  const mark = (x: number, y: number): void => data.set(BORDER, (y * width + x) * 4);
  for (let x = margin.x; x < width - margin.x; x++)
    for (const y of [margin.y, height - margin.y - 1]) mark(x, y);
  for (let y = margin.y; y < height - margin.y; y++)
    for (const x of [margin.x, width - margin.x - 1]) mark(x, y);
}

/** `background` is 0xRRGGBB. Default: the commonest colour in the margin. */
export function checkSafeArea(
  picture: Picture,
  options: { marginPercent: number; tolerance: number; background?: number },
): Finding {
  const { width, height, data } = picture;
  const share = (side: number): number =>
    Math.max(1, Math.round((side * options.marginPercent) / 100));
  const margin = { x: share(width), y: share(height) };
  const background = options.background ?? commonestColour(picture, margin);
  const channels = [16, 8, 0].map((shift) => (background >> shift) & 0xff);
  const counts = { top: 0, bottom: 0, left: 0, right: 0, total: 0 };
  const marked = { width, height, data: Buffer.from(data) };
  eachInMargin(picture, margin, (at, x, y) => {
    const isNear = (level: number, index: number): boolean =>
      Math.abs((data[at + index] ?? 0) - level) <= options.tolerance;
    if (channels.every(isNear)) return;
    marked.data.set(INTRUDER, at);
    counts.total++;
    if (y < margin.y) counts.top++;
    if (y >= height - margin.y) counts.bottom++;
    if (x < margin.x) counts.left++;
    if (x >= width - margin.x) counts.right++;
  });
  outline(marked, margin);
  return { background, counts, marked };
}
