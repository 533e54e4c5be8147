import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ValidateFunction } from "ajv";
import { build } from "esbuild";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { checkerOf } from "../../../schemas/action-checker.ts";
import { actions } from "../../../schemas/generated/action-table.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { formatIds, validatorOf, type Formats } from "../../../schemas/validator.ts";
import { compiledValidators } from "../../../scripts/bundle/validators.ts";
import { scratchFolder } from "../../support/project.ts";

async function bundled(module: string) {
  const outfile = join(scratchFolder(), "bundled.cjs");
  const entryPoints = [packagePath(module)];
  await build({ entryPoints, outfile, bundle: true, format: "cjs", plugins: [compiledValidators] });
  expect(readFileSync(outfile, "utf8")).not.toContain("compileSchema");
  return import(outfile);
}

/** The verdict, the value with its defaults, and all that our messages are made from. */
function outcome(validate: ValidateFunction, given: object) {
  const value = structuredClone(given);
  const valid = validate(value);
  return { valid, value, errors: validate.errors?.map((error) => ({ ...error, schemaPath: "" })) };
}

const changesOf = (keys: string[]) =>
  fc.dictionary(fc.constantFrom("x", ...keys), fc.jsonValue({ maxDepth: 1 }), { maxKeys: 3 });

test("the bundles check stored formats as the schemas do", async () => {
  const compiled = await bundled("schemas/validator.ts");
  const [spec, lock] = ["android-15.yaml", "android-15.lock.json"].map((name) =>
    parse(readFileSync(packagePath("images", name), "utf8")),
  );
  expect([compiled.validatorOf("spec")(spec), compiled.validatorOf("lock")(lock)]).toEqual([
    true,
    true,
  ]);
  const changes = changesOf(["name", "system", "apps", "files", "settings", "sdk", "version"]);
  const agree = fc.property(fc.constantFrom(spec, lock), changes, (base, changed) => {
    const value = { ...base, ...changed };
    for (const format of Object.keys(formatIds) as (keyof Formats)[])
      expect(outcome(compiled.validatorOf(format), value)).toEqual(
        outcome(validatorOf(format), value),
      );
  });
  fc.assert(agree, { numRuns: 15 });
});

test("the bundles check every action's arguments, and fill in its defaults, as its schema does", async () => {
  const compiled = await bundled("schemas/action-checker.ts");
  for (const name of Object.keys(actions) as (keyof typeof actions)[]) {
    const changes = changesOf(Object.keys(actions[name].arguments.properties ?? {}));
    const agree = fc.property(changes, (value) => {
      expect(outcome(compiled.checkerOf(name), value)).toEqual(outcome(checkerOf(name), value));
    });
    fc.assert(agree, { numRuns: 8, examples: [[{}]] });
  }
});
