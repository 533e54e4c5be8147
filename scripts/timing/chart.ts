import XMLBuilder from "fast-xml-builder";
import type { Timings } from "../../schemas/generated/timings.ts";
import { formatMs } from "./report.ts";

const [WIDTH, LEFT, RIGHT, LINE] = [760, 130, 640, 22];
const COLOURS = ["#c2410c", "#64748b"];

/** Medians as dots with a line to the p95. The scale is logarithmic: boots and taps lie far apart. */
export function chartOf(runs: Timings[]): string {
  const all = runs.flatMap(({ rows }) => rows);
  const names = [...new Set(all.map(({ name }) => name))];
  const low = Math.floor(Math.log10(Math.min(1, ...all.map(({ medianMs }) => medianMs))));
  const high = Math.ceil(Math.log10(Math.max(10, ...all.map(({ p95Ms }) => p95Ms))));
  const xOf = (ms: number): number =>
    LEFT + ((Math.log10(ms) - low) / (high - low)) * (RIGHT - LEFT);
  const [top, rowHeight] = [LINE * (runs.length + 1), LINE * (runs.length + 0.5)];
  const bottom = top + names.length * rowHeight;
  const [line, circle, text]: [object[], object[], object[]] = [[], [], []];
  for (let power = low; power <= high; power++) {
    const x = xOf(10 ** power);
    line.push({ x1: x, x2: x, y1: top, y2: bottom, stroke: "#e2e8f0" });
    text.push({ x, y: bottom + LINE, "text-anchor": "middle", "#text": formatMs(10 ** power) });
  }
  for (const [index, name] of names.entries())
    text.push({ x: 12, y: top + (index + 0.5) * rowHeight + 4, "#text": name });
  for (const [run, { subject, createdAt, rows }] of runs.entries()) {
    const colour = COLOURS[run];
    const legend = `${subject}, ${createdAt.slice(0, 16).replace("T", " ")}: median to p95`;
    text.push({ x: 12, y: LINE * (run + 1), fill: colour, "#text": legend });
    for (const { name, medianMs, p95Ms } of rows) {
      const y = top + names.indexOf(name) * rowHeight + LINE * (run + 0.75);
      line.push({
        x1: xOf(medianMs),
        x2: xOf(p95Ms),
        y1: y,
        y2: y,
        stroke: colour,
        "stroke-width": 2,
      });
      circle.push({ cx: xOf(medianMs), cy: y, r: 5, fill: colour });
      text.push({ x: xOf(p95Ms) + 10, y: y + 4, fill: colour, "#text": formatMs(medianMs) });
    }
  }
  const size = { width: WIDTH, height: bottom + LINE * 2 };
  const attributes = (fields: object): object =>
    Object.fromEntries(
      Object.entries(fields).map(([key, value]) => [key === "#text" ? key : `@_${key}`, value]),
    );
  const svg = {
    ...attributes({
      xmlns: "http://www.w3.org/2000/svg",
      ...size,
      "font-family": "sans-serif",
      "font-size": 13,
    }),
    rect: attributes({ ...size, fill: "white" }),
    line: line.map(attributes),
    circle: circle.map(attributes),
    text: text.map(attributes),
  };
  return new XMLBuilder({ ignoreAttributes: false, format: true }).build({ svg });
}
