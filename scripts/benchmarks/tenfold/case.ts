import { $ } from "zx";
import { packagePath } from "../../../schemas/package-root.ts";
import type { Weighing } from "../row.ts";
import { median } from "../statistics.ts";

const RUNS = 3;

export interface Call {
  args: string[];
  home: string;
  /** Text that shows that the whole input was dealt with. */
  prints: string;
}

export interface Case {
  name: string;
  /** How many of its things a command usually gets. */
  usual: number;
  /** Untimed. The call must be one that can be repeated. */
  prepare(count: number): Promise<Call>;
}

/** Ours is the command with ten times its usual input, and the baseline is the usual. */
export function contestOf(it: Case, scale: number): Weighing {
  const usual = Math.max(Math.round(it.usual * scale), 1);
  return {
    name: it.name,
    unit: "ms",
    async weigh(side) {
      const { args, home, prints } = await it.prepare(side === "ours" ? usual * 10 : usual);
      const env = { ...process.env, DROIDKILN_HOME: home, NODE_EXTRA_CA_CERTS: undefined };
      const run = $({ env, quiet: true, nothrow: true });
      const spans: number[] = [];
      while (spans.length < RUNS) {
        const start = performance.now();
        const result = await run`${process.execPath} ${packagePath("dist/droidkiln.cjs")} ${args}`;
        spans.push(performance.now() - start);
        if (!result.stdout.includes(prints))
          throw new Error(`${it.name} did not print "${prints}": ${result.text().slice(-2000)}`);
      }
      return median(spans);
    },
    notes: () => ({ usual }),
  };
}

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index + 1));
