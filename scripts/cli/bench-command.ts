import type { Command } from "commander";
import { deviceOptions, flagsOf } from "../actions/options.ts";
import { bootTimeoutOption } from "./options.ts";
import { runs } from "./outcome.ts";

export function addBenchCommand(program: Command): void {
  const bench = program
    .command("bench")
    .description("time an image's boots and actions, or a running device's actions")
    .argument("[image]", "without it, a running device is timed, and never reset")
    .option("--turns <count>", "runs of each action", "20")
    .option("--boots <count>", "runs of each kind of start", "3")
    .option("--tap <target>", "what to tap (default: the top left corner)")
    .option("--out <file>", "save the run as JSON")
    .option("--compare <file>", "set a saved run beside it")
    .option("--from <file>", "take a saved run instead of timing one")
    .option("--chart <file>", "draw it as SVG")
    .addOption(bootTimeoutOption());
  for (const option of deviceOptions) bench.option(flagsOf(option), option.description);
  runs(bench, async () => (await import("../commands/bench.ts")).bench);
}
