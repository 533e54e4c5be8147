// An action's command against bare `node`. The goal is a ratio of 0.5 or more.
import { spawnSync } from "node:child_process";
import { fs, path } from "zx";
import { agentBench, CLI } from "./agent-bench.ts";
import type { Row, Weighing } from "./row.ts";

const RUNS = 21;
/** It goes all the way to the action's handler, which refuses it, so the guest's speed plays no part. */
const ACTION = ["key", "no-such-key"];

const command: Row = async function* (options) {
  const bench = await agentBench(options);
  const empty = path.join(options.scratch, "empty.cjs");
  await fs.outputFile(empty, "");

  function medianMs(args: string[], expected: string): Promise<number> {
    const times = Array.from({ length: RUNS }, () => {
      const start = performance.now();
      const { stderr } = spawnSync(process.execPath, args, { env: bench.env, encoding: "utf8" });
      if (!stderr.includes(expected)) throw new Error(stderr);
      return performance.now() - start;
    });
    return Promise.resolve(times.sort((a, b) => a - b)[RUNS >> 1] ?? 0);
  }
  const contest = (name: string, ...address: string[]): Weighing => ({
    ...{ name, unit: "ms" },
    weigh: (side) =>
      side === "ours"
        ? medianMs([CLI, ...ACTION, ...address], "KEY_UNKNOWN")
        : medianMs([empty], ""),
  });

  try {
    await bench.start("phone");
    yield contest("command");
    const { serial } = await bench.attach("phone");
    yield contest("command, on an adb serial", "--serial", serial);
  } finally {
    await bench.close();
  }
};

export default command;
