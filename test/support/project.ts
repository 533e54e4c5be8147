// Runs droidkiln and Pulumi as a user would, in a project folder of the test's own.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { stringify } from "yaml";
import { packagePath } from "../../schemas/package-root.ts";

export const onRealAndroid = process.env.DROIDKILN_TEST_ANDROID === "1";

/** The spec that tests extend. */
export const baseSpec = onRealAndroid
  ? packagePath("images/android-9-qemu.yaml")
  : (process.env.STAND_IN_SPEC ?? "");

/** A guest that hangs must fail its test, not hold up the suite for the default hour. */
export const bootTimeout = onRealAndroid ? "60m" : "3m";

export interface RunOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  uid?: number;
  gid?: number;
}

export interface Result {
  status: number;
  stdout: string;
  stderr: string;
  /** Both streams. */
  output: string;
}

export function execute(program: string, args: string[], options: RunOptions = {}) {
  const settings = { ...options, env: { ...process.env, ...options.env }, maxBuffer: 2 ** 26 };
  return new Promise<Result>((resolve) => {
    execFile(program, args, settings, (error, stdout, stderr) => {
      const status = error ? (typeof error.code === "number" ? error.code : -1) : 0;
      resolve({ status, stdout, stderr, output: stdout + stderr });
    }).stdin?.end();
  });
}

export function droidkiln(args: string[], options?: RunOptions) {
  return execute(process.execPath, [packagePath("dist/droidkiln.cjs"), ...args], options);
}

/** Expects success, and returns what `--json` printed. */
export async function droidkilnJson(args: string[], options?: RunOptions) {
  const { status, stdout, output } = await droidkiln([...args, "--json"], options);
  expect(status, output).toBe(0);
  return JSON.parse(stdout);
}

/** Its name has what breaks careless quoting. It lies in the suite's scratch folder, if there is one. */
export function scratchFolder() {
  const home = process.env.DROIDKILN_HOME;
  const parent = home ? dirname(home) : tmpdir();
  mkdirSync(parent, { recursive: true });
  return mkdtempSync(join(parent, "it's, ä $x-"));
}

/** Writes files into a folder. An object is written as YAML. */
export function writeFiles(folder: string, files: Record<string, string | Buffer | object>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(folder, name), isRaw ? content : stringify(content));
  }
  return folder;
}

/** The base spec's image, in the suite's DROIDKILN_HOME. Only the first caller pays for its build. */
export function sharedImage(): Promise<{ image: string; location: string }> {
  return droidkilnJson(["build", baseSpec, "--boot-timeout", bootTimeout]);
}
