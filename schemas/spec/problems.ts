import { relative } from "node:path";
import { DroidkilnError } from "../errors.ts";

export interface Place {
  file: string;
  /** From 1. A spec that was given as an object has no lines. */
  line?: number;
  column?: number;
}

export interface Problem extends Place {
  message: string;
}

/** Keys and indexes from the spec's root. */
export type Path = (string | number)[];

export function formatPath(path: Path): string {
  const steps = path.map((step) => (/^\d+$/.test(String(step)) ? `[${step}]` : `.${step}`));
  return steps.join("").replace(/^\./, "") || "the spec";
}

/** Relative to the working folder if it lies inside it. */
export function shortPath(path: string): string {
  const short = relative(".", path);
  return short.startsWith("..") ? path : short;
}

function formatProblem({ file, line, column, message }: Problem): string {
  return line === undefined ? message : `${shortPath(file)}:${line}:${column ?? 1}: ${message}`;
}

const MOST_SHOWN = 100;

export class SpecError extends DroidkilnError {
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    const sorted = problems.toSorted(
      (a, b) =>
        a.file.localeCompare(b.file) ||
        (a.line ?? 0) - (b.line ?? 0) ||
        (a.column ?? 0) - (b.column ?? 0),
    );
    const lines = sorted.slice(0, MOST_SHOWN).map(formatProblem);
    if (sorted.length > MOST_SHOWN) lines.push(`and ${sorted.length - MOST_SHOWN} more`);
    super("SPEC_INVALID", lines.join("\n"), "Correct the spec. docs/spec.md describes every key.");
    this.problems = sorted;
  }
}
