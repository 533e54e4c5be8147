import type { Timings } from "../../schemas/generated/timings.ts";
import { table } from "../cli/outcome.ts";

export function formatMs(ms: number): string {
  return ms < 1000 ? `${Number(ms.toPrecision(3))} ms` : `${Number((ms / 1000).toPrecision(3))} s`;
}

/** By row: the earlier median over this one's, so above 1 is faster now. */
export function ratiosOf(now: Timings, earlier: Timings): Record<string, number> {
  return Object.fromEntries(
    now.rows.flatMap(({ name, medianMs }) => {
      const before = earlier.rows.find((row) => row.name === name);
      return before ? [[name, Number((before.medianMs / medianMs).toPrecision(3))]] : [];
    }),
  );
}

export function reportOn(now: Timings, earlier?: Timings): string {
  const ratios = earlier && ratiosOf(now, earlier);
  const comparison = (name: string): string[] => {
    const [before, ratio] = [earlier?.rows.find((row) => row.name === name), ratios?.[name]];
    if (!before || ratio === undefined) return [];
    const verdict =
      ratio >= 1 ? `${ratio.toFixed(2)}x faster` : `${(1 / ratio).toFixed(2)}x slower`;
    return [formatMs(before.medianMs), verdict];
  };
  const rows = now.rows.map(({ name, medianMs, p95Ms, samplesMs }) => [
    ...[name, formatMs(medianMs), formatMs(p95Ms), String(samplesMs.length)],
    ...comparison(name),
  ]);
  const heads = ["", "MEDIAN", "P95", "RUNS", ...(earlier ? ["BEFORE", "NOW"] : [])];
  return `${now.subject} on ${now.host}\n${table([heads, ...rows])}`;
}
