import type { Timing } from "../../schemas/generated/timings.ts";
import { median, percentile } from "../benchmarks/statistics.ts";
import { StatusLine } from "../cli/status-line.ts";

const rounded = (ms: number): number => Number(ms.toPrecision(4));

export class Stopwatch {
  readonly #samples = new Map<string, number[]>();
  readonly #status = new StatusLine();

  async time<T>(name: string, work: () => Promise<T>): Promise<T> {
    this.#status.update(`timing ${name}`);
    const start = performance.now();
    const result = await work().finally(() => this.#status.clear());
    const samples = this.#samples.get(name) ?? [];
    samples.push(performance.now() - start);
    this.#samples.set(name, samples);
    return result;
  }

  get rows(): Timing[] {
    return [...this.#samples].map(([name, samples]) => ({
      name,
      medianMs: rounded(median(samples)),
      p95Ms: rounded(percentile(samples, 0.95)),
      samplesMs: samples.map(rounded),
    }));
  }
}
