import type { Element } from "../../../schemas/generated/actions.ts";
import type { Picture } from "./picture.ts";

/** Five columns by seven rows; each row is one digit in base 32. */
const glyphs: Record<string, string> = {
  "0": "ehjlphe",
  "1": "4c4444e",
  "2": "eh1248v",
  "3": "v2421he",
  "4": "26aiv22",
  "5": "vgu11he",
  "6": "68guhhe",
  "7": "v124888",
  "8": "ehhehhe",
  "9": "ehhf12c",
  e: "00ehvge",
};
const [COLUMNS, ROWS] = [5, 7];
const INK = Buffer.from([255, 255, 255, 255]);
const MARK = Buffer.from([208, 0, 96, 255]);

function fill(
  picture: Picture,
  colour: Buffer,
  [left, top, width, height]: [number, number, number, number],
): void {
  const [from, to] = [Math.max(left, 0), Math.min(left + width, picture.width)];
  for (let y = Math.max(top, 0); y < Math.min(top + height, picture.height) && from < to; y++)
    picture.data.fill(colour, (y * picture.width + from) * 4, (y * picture.width + to) * 4);
}

function drawLabel(picture: Picture, label: string, x: number, y: number): void {
  const dot = Math.max(1, Math.round(Math.max(picture.width, picture.height) / 640));
  const [width, height] = [(label.length * (COLUMNS + 1) + 1) * dot, (ROWS + 2) * dot];
  const left = Math.max(0, Math.min(x, picture.width - width));
  const top = Math.max(0, Math.min(y, picture.height - height));
  fill(picture, MARK, [left, top, width, height]);
  for (let index = 0; index < label.length; index++) {
    for (let row = 0; row < ROWS; row++) {
      const bits = Number.parseInt(glyphs[label.charAt(index)]?.charAt(row) ?? "0", 32);
      for (let column = 0; column < COLUMNS; column++) {
        const across = 1 + index * (COLUMNS + 1) + column;
        if ((bits >> (COLUMNS - 1 - column)) & 1)
          fill(picture, INK, [left + across * dot, top + (1 + row) * dot, dot, dot]);
      }
    }
  }
}

/** Frames each control and writes its ref in the corner. Labels come last, so no frame crosses one. */
export function drawMarks(
  picture: Picture,
  elements: Pick<Element, "ref" | "bounds">[],
  scale: number,
): void {
  const boxes = elements.flatMap(({ ref, bounds }) => {
    const at = (side: keyof typeof bounds): number => Math.round(bounds[side] * scale);
    const [left, top] = [at("left"), at("top")];
    return ref ? [{ ref, left, top, width: at("right") - left, height: at("bottom") - top }] : [];
  });
  for (const { left, top, width, height } of boxes) {
    for (const y of [top, top + height - 1]) fill(picture, MARK, [left, y, width, 1]);
    for (const x of [left, left + width - 1]) fill(picture, MARK, [x, top, 1, height]);
  }
  for (const { ref, left, top } of boxes) drawLabel(picture, ref.replace("@", ""), left, top);
}
