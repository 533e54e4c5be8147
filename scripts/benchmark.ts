// Times one row of docs/performance.md beside its baseline.
import { Command } from "commander";
import { fs, path, tmpdir } from "zx";
import type { Contest, Row, Weighing } from "./benchmarks/row.ts";
import { median } from "./benchmarks/statistics.ts";

const folder = path.join(import.meta.dirname, "benchmarks");
const rows = (await fs.readdir(folder)).flatMap(
  (file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? [],
);

type Side = "ours" | "baseline";

async function secondsOf(contest: Contest, side: Side): Promise<number> {
  await contest.reset?.();
  const start = performance.now();
  await contest[side]();
  const seconds = (performance.now() - start) / 1000;
  await contest.check?.(side);
  return seconds;
}

/** The sides take turns, and swap who goes first, so that a busy machine slows both alike. */
async function race(contest: Contest | Weighing, turns: number): Promise<Record<Side, number>> {
  const costs = { ours: [] as number[], baseline: [] as number[] };
  for (let turn = 0; turn < turns; turn++) {
    const sides = ["ours", "baseline"] as const;
    for (const side of turn % 2 ? sides.toReversed() : sides)
      costs[side].push(await ("weigh" in contest ? contest.weigh(side) : secondsOf(contest, side)));
  }
  return { ours: median(costs.ours), baseline: median(costs.baseline) };
}

const command = new Command("benchmark")
  .argument("<row>", rows.join(", "))
  .option("--turns <count>", "runs of each side; the median counts", Number, 3)
  .option("--scale <factor>", "shrinks the inputs, for a quick look", Number, 1)
  .option("--spec <file>", "what the rows that need an image build", "images/android-9-qemu.yaml")
  .option("--dumps <folder>", "the screen dumps whose tokens are counted")
  .option("--json", "print one JSON object a line")
  .parse();
const [name = ""] = command.args;
const { turns, scale, spec, dumps, json } = command.opts<{
  turns: number;
  scale: number;
  spec: string;
  dumps?: string;
  json?: true;
}>();
if (!rows.includes(name))
  command.error(`There is no row ${name}. Choose from: ${rows.join(", ")}.`);
if (!(turns >= 1 && scale > 0)) command.error("--turns and --scale take positive numbers.");

const { default: row } = (await import(path.join(folder, `${name}.bench.ts`))) as { default: Row };
const scratch = tmpdir();
try {
  for await (const contest of row({ scratch, scale, spec: path.resolve(spec), dumps })) {
    const { ours, baseline } = await race(contest, turns);
    const ratio = Number((baseline / ours).toFixed(2));
    const costs = { ours: Number(ours.toPrecision(4)), baseline: Number(baseline.toPrecision(4)) };
    const unit = "weigh" in contest ? contest.unit : "s";
    const notes = contest.notes?.() ?? {};
    const line = `${contest.name}: ${costs.ours} ${unit} against ${costs.baseline} ${unit}, ${ratio}x`;
    const rest = Object.entries(notes).map(([key, value]) => `, ${key} ${value}`);
    console.log(
      json
        ? JSON.stringify({ name: contest.name, ...costs, ratio, unit, ...notes })
        : line + rest.join(""),
    );
  }
} finally {
  await fs.remove(scratch);
}
