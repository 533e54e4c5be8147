// The shell steps of action.yml, run as GitHub's runner documents it. No runner is involved.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { packagePath } from "../../schemas/package-root.ts";
import { baseSpec, execute, scratchFolder, writeFiles } from "../support/project.ts";

const { inputs, runs } = parse(readFileSync(packagePath("action.yml"), "utf8"));

async function runAction(workspace, temp, given) {
  const values = { "github.action_path": packagePath() };
  for (const [name, input] of Object.entries(inputs))
    values[`inputs.${name}`] = given[name] ?? input.default;
  const evaluate = (expression) =>
    expression.includes("format(") ? `${temp}/droidkiln-cache` : values[expression];
  const expand = (text) =>
    text.replace(/\$\{\{ (.*?) \}\}/g, (_, expression) => evaluate(expression));
  const files = writeFiles(scratchFolder(), { path: "", output: "" });
  const shared = {
    GITHUB_WORKSPACE: workspace,
    GITHUB_PATH: join(files, "path"),
    GITHUB_OUTPUT: join(files, "output"),
    DROIDKILN_HOME: scratchFolder(),
  };
  let log = "";
  for (const step of runs.steps.filter(({ run }) => run)) {
    const own = Object.entries(step.env ?? {}).map(([name, value]) => [name, expand(value)]);
    const PATH = [readFileSync(shared.GITHUB_PATH, "utf8").trim(), process.env.PATH]
      .filter(Boolean)
      .join(delimiter);
    const options = {
      cwd: expand(step["working-directory"] ?? workspace),
      env: { ...shared, ...Object.fromEntries(own), PATH },
    };
    const { status, output } = await execute("bash", ["-eo", "pipefail", "-c", step.run], options);
    log += output;
    if (status !== 0) return { status, log };
    for (const [, name, value] of readFileSync(shared.GITHUB_OUTPUT, "utf8").matchAll(
      /^(\w+)=(.*)/gm,
    ))
      values[`steps.${step.id}.outputs.${name}`] = value;
  }
  return { status: 0, log };
}

test("the action builds once, and runs a script against a device", async () => {
  const [workspace, temp] = [
    writeFiles(scratchFolder(), { "a b.yaml": { extends: baseSpec } }),
    scratchFolder(),
  ];
  const first = await runAction(workspace, temp, {
    spec: "a b.yaml",
    run: "adb shell getprop sys.boot_completed > booted",
  });
  expect(first.status, first.log).toBe(0);
  expect(readFileSync(join(workspace, "booted"), "utf8").trim()).toBe("1");

  const second = await runAction(workspace, temp, { spec: "a b.yaml", run: "exit 7" });
  expect(second.status, second.log).toBe(7);
  expect(second.log).toMatch(/first-boot +restoring from/);
  expect(existsSync(join(workspace, "droidkiln-artifacts"))).toBe(true);
});
