import { $ } from "zx";
import { packagePath } from "../../schemas/package-root.ts";

export interface Built {
  location: string;
}

/** Runs the compiled command as a user would, and returns what `--json` printed. */
export async function droidkiln<T = unknown>(home: string, ...args: string[]): Promise<T> {
  const run = $({ env: { ...process.env, DROIDKILN_HOME: home }, quiet: true });
  const { stdout } =
    await run`${process.execPath} ${packagePath("dist/droidkiln.js")} ${args} --json`;
  return JSON.parse(stdout) as T;
}
