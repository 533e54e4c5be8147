/** Two ways to do one job. Only `ours` and `baseline` are timed. */
export interface Contest {
  name: string;
  ours(): Promise<unknown>;
  baseline(): Promise<unknown>;
  /** Further baselines by name. Each gets a line of its own, against the same runs of ours. */
  rivals?: Record<string, () => Promise<unknown>>;
  /** Runs before each timed run. */
  reset?(): Promise<unknown>;
  /** Runs after each, and throws if the job was not done. */
  check?(side: "ours" | "baseline"): Promise<unknown>;
  /** Further figures to print. */
  notes?(): Record<string, number>;
}

/** Two ways to do one job, compared by a cost other than time. */
export interface Weighing {
  name: string;
  unit: string;
  weigh(side: "ours" | "baseline"): Promise<number>;
  notes?(): Record<string, number>;
}

export interface RowOptions {
  /** A folder that is removed afterwards. */
  scratch: string;
  scale: number;
  /** The absolute path of a QEMU spec, for rows that build an image. */
  spec: string;
  /** A folder of screen dumps, for the row that counts tokens. */
  dumps?: string;
}

/** The default export of a NAME.bench.ts. */
export type Row = (options: RowOptions) => AsyncIterable<Contest | Weighing>;

/** What a NAME.bench.ts may export as `rules`. */
export interface Rules {
  /** In place of three, for a row whose turns are long. */
  turns?: number;
  /** For a row whose baseline leaves what ours starts from. */
  baselineFirst?: boolean;
  /** Adds a last line under the row's name, which repeats the line with the lowest ratio. */
  worstCounts?: boolean;
}
