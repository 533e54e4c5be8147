// Generated from timings.schema.json by scripts/generate.ts.

/**
 * One run of `droidkiln bench`.
 */
export interface Timings {
  version: 1;
  /**
   * The image or device.
   */
  subject: string;
  host: string;
  createdAt: string;
  rows: Timing[];
}
export interface Timing {
  name: string;
  medianMs: number;
  p95Ms: number;
  samplesMs: number[];
}
