import { effectiveHardware } from "../../schemas/footprint.ts";
import { loadSpec } from "../../schemas/spec/load.ts";
import { SpecError, type Problem } from "../../schemas/spec/problems.ts";
import type { Outcome } from "../cli/outcome.ts";
import { specFileOf } from "./inputs.ts";

interface Result {
  file: string;
  problems: Problem[];
  text: string;
  /** With every default filled in, and within the emulator's limits. */
  effective?: object;
}

function check(file: string): Result {
  try {
    const spec = loadSpec(specFileOf(file));
    const { name, display, preferences, contents, origin } = spec;
    const machine = { ...spec.machine, ...effectiveHardware(spec.machine) };
    const { system, screen, memoryMib, cores } = machine;
    const summary = `${system.id}, ${screen.width}x${screen.height} at ${screen.density} dpi, ${memoryMib} MiB, ${cores} cores`;
    return {
      file,
      problems: [],
      text: `${file} is valid: ${summary}`,
      effective: { name, ...origin, machine, display, ...preferences, ...contents },
    };
  } catch (error) {
    if (!(error instanceof SpecError)) throw error;
    return { file, problems: error.problems, text: error.message };
  }
}

export function validate(files: string[]): Outcome {
  const results = files.map(check);
  const valid = results.every(({ problems }) => problems.length === 0);
  return {
    json: {
      valid,
      specs: results.map(({ file, problems, effective }) => ({ file, problems, effective })),
    },
    text: results.map(({ text }) => text).join("\n"),
    no: !valid,
  };
}
