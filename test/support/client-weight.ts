import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { execute, scratchFolder } from "./project.ts";

const MOST_BYTES = 128 * 1024;

/** Imports the client in `cwd`. V8's coverage report then names every file that Node loaded. */
export async function expectLightClient(cwd: string, dist: string, env = {}) {
  const reports = scratchFolder();
  const script = 'console.log(typeof (await import("droidkiln/client")).connect)';
  const { output } = await execute("node", ["--input-type=module", "-e", script], {
    cwd,
    env: { ...env, NODE_V8_COVERAGE: reports },
  });
  expect(output).toBe("function\n");
  const { result } = JSON.parse(readFileSync(join(reports, readdirSync(reports)[0]), "utf8"));
  const loaded = result
    .filter(({ url }) => /^file:.*\.[cm]?js$/.test(url))
    .map(({ url }) => fileURLToPath(url));
  expect(loaded).toContain(join(dist, "client.js"));
  expect(loaded.filter((file) => !file.startsWith(dist))).toEqual([]);
  expect(loaded.reduce((sum, file) => sum + statSync(file).size, 0)).toBeLessThan(MOST_BYTES);
}
