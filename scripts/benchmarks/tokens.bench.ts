import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { fs, glob } from "zx";
import { observeDump } from "../../runtime/actions/ui/observation.ts";
import type { RowOptions, Weighing } from "./row.ts";
import { median } from "./statistics.ts";

/** Of agent-device 0.21.36, on the 39 dumps that docs/performance.md describes. Not run here. */
const PEER_MEDIAN = 391;

export default async function* tokens({ dumps }: RowOptions): AsyncIterable<Weighing> {
  const files = dumps ? await glob("*.xml", { cwd: dumps, absolute: true }) : [];
  if (files.length === 0) throw new Error("Name a folder of XML screen dumps with --dumps.");
  const counts: number[] = [];
  for (const file of files)
    counts.push(countTokens(observeDump(await fs.readFile(file, "utf8")).text));
  yield {
    name: "tokens",
    unit: "tokens",
    weigh: (side) => Promise.resolve(side === "ours" ? median(counts) : PEER_MEDIAN),
    notes: () => ({ dumps: counts.length, most: Math.max(...counts) }),
  };
}
