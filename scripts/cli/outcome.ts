import type { Command } from "commander";
import { DroidkilnError, formatReport, reportOf } from "../../schemas/errors.ts";

/** What a command has to say: `json` with --json, else `text`. */
export interface Outcome {
  json: unknown;
  text: string;
  /** The answer is "no": not found, timed out, or a check failed. Exit status 1. */
  no?: boolean;
  /** The exit status of a program that the command ran, which becomes its own. */
  status?: number;
}

/** Errors that answer "no". Every other error has exit status 2. */
const NO_CODES = /_(NOT_FOUND|TIMEOUT)$|^VERIFICATION_FAILED$/;

/** Progress goes to stderr, so that stdout holds only the result. */
export function say(line: string): void {
  console.error(line);
}

/** The same error, with a sentence after its hint. */
export function withNote(error: unknown, note: string): DroidkilnError {
  const { code, message, hint } = reportOf(error);
  return new DroidkilnError(code, message, `${hint} ${note}`);
}

export function printError(error: unknown, asJson: boolean): void {
  const report = reportOf(error);
  if (asJson) console.log(JSON.stringify({ error: report }, null, 2));
  else console.error(formatReport(report));
  if (process.env.DROIDKILN_DEBUG) console.error(error);
  process.exitCode = NO_CODES.test(report.code) ? 1 : 2;
}

/**
 * Gives a command its --json and its action, which receives the arguments and then the options.
 * The action is loaded only when it runs, so no command pays for another's imports.
 */
export function runs(
  command: Command,
  load: () => Promise<(...args: never[]) => Outcome | Promise<Outcome>>,
): void {
  command.option("--json", "print the result as JSON").action(async (...args: unknown[]) => {
    const { json: asJson = false } = command.opts<{ json?: boolean }>();
    try {
      const { json, text, no, status } = await (await load())(...(args as never[]));
      if (asJson || text) console.log(asJson ? JSON.stringify(json, null, 2) : text);
      process.exitCode = status ?? (no ? 1 : 0);
    } catch (error) {
      printError(error, asJson);
    }
  });
}

/** Left-aligned columns. */
export function table(rows: string[][]): string {
  const width = (column: number): number =>
    Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = (rows[0] ?? []).map((_, column) => width(column));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
