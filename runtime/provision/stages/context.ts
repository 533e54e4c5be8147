import type { Manifest } from "../../../schemas/generated/manifest.ts";
import type { StageInputs, StageKind } from "../../../schemas/stages.ts";
import type { DownloadStore } from "../downloads/store.ts";
import type { Sources } from "./sources.ts";

export const FINDINGS_FILE = "findings.json";

/** Each stage adds what it learnt. The snapshot turns the sum into the image's manifest. */
export type Findings = Partial<Manifest>;

export interface StageContext {
  home: string;
  key: string;
  /** Empty at first. It becomes the stage's output. */
  folder: string;
  /** The output of an earlier stage, which must not be changed. */
  outputOf: (kind: StageKind) => string;
  /** Of all earlier stages. */
  findings: Findings;
  sources: Sources;
  downloads: DownloadStore;
  bootTimeoutMs?: number;
  /** Where a failed boot's logs are kept. */
  evidenceFolder: string;
  report: (line: string) => void;
}

export type Stage<K extends StageKind> = (
  inputs: StageInputs[K],
  context: StageContext,
) => Promise<Findings>;
