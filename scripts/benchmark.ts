// Times one row of docs/performance.md beside its baseline.
import { Command } from "commander";
import { fs, path, tmpdir } from "zx";
import type { Contest, Row, Rules, Weighing } from "./benchmarks/row.ts";
import { median } from "./benchmarks/statistics.ts";

const folder = path.join(import.meta.dirname, "benchmarks");
const rows = (await fs.readdir(folder)).flatMap(
  (file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? [],
);

type Side = "ours" | "baseline";

type Line = { name: string; ratio: number; unit: string } & Record<Side, number>;

async function secondsOf(contest: Contest, side: Side, rival?: string): Promise<number> {
  await contest.reset?.();
  const start = performance.now();
  await (rival ? contest.rivals?.[rival]?.() : contest[side]());
  const seconds = (performance.now() - start) / 1000;
  await contest.check?.(side);
  return seconds;
}

/** The sides take turns, and swap who goes first, so that a busy machine slows all alike. */
async function race(
  contest: Contest | Weighing,
  { turns = 3, baselineFirst }: Rules,
): Promise<Line[]> {
  const rivals = "weigh" in contest ? [] : Object.keys(contest.rivals ?? {});
  const entrant = (
    side: Side,
    rival?: string,
  ): { side: Side; rival?: string; costs: number[] } => ({
    side,
    rival,
    costs: [],
  });
  const ours = entrant("ours");
  const baselines = [undefined, ...rivals].map((rival) => entrant("baseline", rival));
  const all = baselineFirst ? [...baselines, ours] : [ours, ...baselines];
  for (let turn = 0; turn < turns; turn++) {
    for (const { side, rival, costs } of turn % 2 ? all.toReversed() : all)
      costs.push(
        await ("weigh" in contest ? contest.weigh(side) : secondsOf(contest, side, rival)),
      );
  }
  return baselines.map(({ rival, costs }) => ({
    name: rival ? `${contest.name}, ${rival}` : contest.name,
    ours: Number(median(ours.costs).toPrecision(4)),
    baseline: Number(median(costs).toPrecision(4)),
    ratio: Number((median(costs) / median(ours.costs)).toFixed(2)),
    unit: "weigh" in contest ? contest.unit : "s",
  }));
}

const command = new Command("benchmark")
  .argument("<row>", rows.join(", "))
  .option(
    "--turns <count>",
    "runs of each side; the median counts (default: the row's own)",
    Number,
  )
  .option("--scale <factor>", "shrinks the inputs, for a quick look", Number, 1)
  .option("--spec <file>", "what the rows that need an image build", "images/android-9-qemu.yaml")
  .option("--dumps <folder>", "the screen dumps whose tokens are counted")
  .option("--json", "print one JSON object a line")
  .parse();
const [name = ""] = command.args;
const { turns, scale, spec, dumps, json } = command.opts<{
  turns?: number;
  scale: number;
  spec: string;
  dumps?: string;
  json?: true;
}>();
if (!rows.includes(name))
  command.error(`There is no row ${name}. Choose from: ${rows.join(", ")}.`);
if (!((turns ?? 1) >= 1 && scale > 0)) command.error("--turns and --scale take positive numbers.");

function print(line: Line, notes: Record<string, number | string> = {}): void {
  const { ours, baseline, ratio, unit } = line;
  const text = `${line.name}: ${ours} ${unit} against ${baseline} ${unit}, ${ratio}x`;
  const rest = Object.entries(notes).map(([key, value]) => `, ${key} ${value}`);
  console.log(json ? JSON.stringify({ ...line, ...notes }) : text + rest.join(""));
}

const { default: row, rules } = (await import(path.join(folder, `${name}.bench.ts`))) as {
  default: Row;
  rules?: Rules;
};
const scratch = tmpdir();
try {
  let worst: Line | undefined;
  for await (const contest of row({ scratch, scale, spec: path.resolve(spec), dumps })) {
    for (const line of await race(contest, { ...rules, turns: turns ?? rules?.turns })) {
      print(line, contest.notes?.());
      if (line.ratio < (worst?.ratio ?? Infinity)) worst = line;
    }
  }
  if (worst && rules?.worstCounts) print({ ...worst, name }, { worst: worst.name });
} finally {
  await fs.remove(scratch);
}
