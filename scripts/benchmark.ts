// Times one row of docs/performance.md beside its baseline.
import { Command } from "commander";
import { fs, path, tmpdir } from "zx";
import { formatDuration } from "../schemas/sizes.ts";
import type { Contest, Row } from "./benchmarks/row.ts";

const folder = path.join(import.meta.dirname, "benchmarks");
const rows = (await fs.readdir(folder)).flatMap(
  (file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? [],
);

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1);
  return middle.reduce((sum, value) => sum + value) / middle.length;
}

/** The sides take turns, and swap who goes first, so that a busy machine slows both alike. */
async function race(contest: Contest, turns: number): Promise<{ ours: number; baseline: number }> {
  const times = { ours: [] as number[], baseline: [] as number[] };
  for (let turn = 0; turn < turns; turn++) {
    const sides = ["ours", "baseline"] as const;
    for (const side of turn % 2 ? sides.toReversed() : sides) {
      await contest.reset?.();
      const start = performance.now();
      await contest[side]();
      times[side].push(performance.now() - start);
      await contest.check?.(side);
    }
  }
  return { ours: median(times.ours), baseline: median(times.baseline) };
}

const command = new Command("benchmark")
  .argument("<row>", rows.join(", "))
  .option("--turns <count>", "runs of each side; the median counts", Number, 3)
  .option("--scale <factor>", "shrinks the inputs, for a quick look", Number, 1)
  .option("--spec <file>", "what the rows that need an image build", "images/android-9-qemu.yaml")
  .option("--json", "print one JSON object a line, with times in seconds")
  .parse();
const [name = ""] = command.args;
const { turns, scale, spec, json } = command.opts<{
  turns: number;
  scale: number;
  spec: string;
  json?: true;
}>();
if (!rows.includes(name))
  command.error(`There is no row ${name}. Choose from: ${rows.join(", ")}.`);
if (!(turns >= 1 && scale > 0)) command.error("--turns and --scale take positive numbers.");

const { default: row } = (await import(path.join(folder, `${name}.bench.ts`))) as { default: Row };
const scratch = tmpdir();
try {
  for await (const contest of row({ scratch, scale, spec: path.resolve(spec) })) {
    const { ours, baseline } = await race(contest, turns);
    const ratio = Number((baseline / ours).toFixed(2));
    const seconds = { ours: Math.round(ours) / 1000, baseline: Math.round(baseline) / 1000 };
    const notes = contest.notes?.() ?? {};
    const line = `${contest.name}: ${formatDuration(ours)} against ${formatDuration(baseline)}, ${ratio}x`;
    const rest = Object.entries(notes).map(([key, value]) => `, ${key} ${value}`);
    console.log(
      json
        ? JSON.stringify({ name: contest.name, ...seconds, ratio, ...notes })
        : line + rest.join(""),
    );
  }
} finally {
  await fs.remove(scratch);
}
