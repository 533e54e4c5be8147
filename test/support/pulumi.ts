// Pulumi's own command line, as a user would run it.
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { packagePath } from "../../schemas/package-root.ts";
import { execute, type RunOptions } from "./project.ts";

export const PLAINLY = ["--non-interactive", "--color=never"];

/** A YAML file that we ship, such as a stack's config. */
export const shipped = (name: string) => parse(readFileSync(packagePath(name), "utf8"));

/** Our Pulumi.yaml, for a project in another folder. */
export function ownProjectFile() {
  const project = shipped("Pulumi.yaml");
  return { ...project, main: packagePath(project.main) };
}

export function tryPulumi(args: string[], options: RunOptions) {
  return execute("pulumi", [...PLAINLY, ...args], options);
}

/** Expects success. */
export async function runPulumi(args: string[], options: RunOptions) {
  const result = await tryPulumi(args, options);
  expect(result.status, result.output).toBe(0);
  return result;
}
