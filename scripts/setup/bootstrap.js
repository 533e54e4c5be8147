// Behind `npm start`, `npm test` and their kin. It runs before any package is installed, so it is
// plain JavaScript with no dependencies.
import { spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";

/** @type {Record<string, string>} */
const scripts = {
  start: "../../scripts/setup/start.ts",
  action: "../../scripts/setup/action.ts",
  test: "../../test/setup/run-tests.ts",
  "test:android": "../../test/setup/run-android-tests.ts",
  bench: "../../test/setup/run-benchmark.ts",
  "stand-in": "../../test/stand-in/run.ts",
};

/** @type {(message: string) => never} */
const fail = (message) => {
  console.error(`error: ${message}`);
  process.exit(2);
};

/** @param {string[]} args */
function npm(...args) {
  const { status } = spawnSync("npm", args, { stdio: ["ignore", 2, 2] });
  if (status !== 0) fail(`\`npm ${args.join(" ")}\` failed. Its output is above.`);
}

/** @param {string} path */
function modified(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

const floor = JSON.parse(readFileSync("package.json", "utf8")).engines.node.replace(">=", "");
if (process.versions.node.localeCompare(floor, "en", { numeric: true }) < 0) {
  fail(`This is Node ${process.versions.node}. Install ${floor} or newer: https://nodejs.org/`);
}

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  console.error("Installing the npm packages.");
  // Debian's npm would warn at length that Appium's packages want a newer one. We only take their APKs.
  npm("ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error");
}
npm("run", "--silent", "build");

// The script then sees only its own arguments.
const [name = ""] = process.argv.splice(2, 1);
const script = scripts[name] ?? fail(`There is no script "${name}".`);
import("tsx/esm/api").then(({ register }) => {
  register();
  return import(script);
});
