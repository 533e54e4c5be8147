import { formatBytes } from "../../../schemas/sizes.ts";

export interface Progress {
  received: number;
  /** Grows when a server tells a size that was unknown. */
  total: number;
  bytesPerSecond: number;
}

const BAR_WIDTH = 20;
const REPORT_EVERY_MS = 250;
const SPEED_WINDOW_MS = 5000;

export function formatProgress({ received, total, bytesPerSecond }: Progress): string {
  const share = total > 0 ? Math.min(received / total, 1) : 0;
  const bar = "#".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "-");
  const amounts = `${formatBytes(received)} of ${formatBytes(total)}`;
  return `[${bar}] ${Math.floor(share * 100)}% ${amounts}, ${formatBytes(bytesPerSecond)}/s`;
}

/** One download's share of the whole. Its owner updates it. */
export interface Tally {
  received: number;
  total: number;
  /** Counts what crossed the network in this run, so that a resumed part is no burst of speed. */
  transferred: number;
}

/** Reports the sum of some tallies while `work` runs, and once more when it has succeeded. */
export async function withProgress<T>(
  tallies: readonly Tally[],
  onProgress: ((progress: Progress) => void) | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const sum = (of: (tally: Tally) => number): number => tallies.reduce((n, t) => n + of(t), 0);
  const samples = [{ time: performance.now(), bytes: 0 }];
  const report = (): void => {
    const now = { time: performance.now(), bytes: sum((tally) => tally.transferred) };
    const [then = now] = samples;
    if (samples.push(now) > SPEED_WINDOW_MS / REPORT_EVERY_MS) samples.shift();
    const total = sum((tally) => Math.max(tally.total, tally.received));
    if (total === 0) return;
    onProgress?.({
      received: sum((tally) => tally.received),
      total,
      bytesPerSecond: ((now.bytes - then.bytes) * 1000) / Math.max(now.time - then.time, 1),
    });
  };
  const timer = setInterval(report, REPORT_EVERY_MS);
  try {
    const result = await work();
    report();
    return result;
  } finally {
    clearInterval(timer);
  }
}
