/** Two ways to do one job. Only `ours` and `baseline` are timed. */
export interface Contest {
  name: string;
  ours(): Promise<unknown>;
  baseline(): Promise<unknown>;
  /** Runs before each timed run. */
  reset?(): Promise<unknown>;
  /** Runs after each, and throws if the job was not done. */
  check?(side: "ours" | "baseline"): Promise<unknown>;
  /** Further figures to print. */
  notes?(): Record<string, number>;
}

/** The default export of a NAME.bench.ts. `scratch` is a folder that is removed afterwards. */
export type Row = (options: { scratch: string; scale: number }) => AsyncIterable<Contest>;
