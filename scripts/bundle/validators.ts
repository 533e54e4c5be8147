// Compiles the schemas while bundling. Loading Ajv and compiling them would be much of a command's time.
import { Ajv, type Options } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import type { Plugin } from "esbuild";
import { checkerOptions } from "../../schemas/action-checker.ts";
import { actions } from "../../schemas/generated/action-table.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { formatIds, validatorOptions } from "../../schemas/validator.ts";

/** A module whose function `exported` returns a validator by its key in `ids`. */
function moduleOf(exported: string, options: Options, ids: Record<string, string>): string {
  const ajv = new Ajv({ ...options, inlineRefs: false, code: { source: true, esm: true } });
  const entries = Object.entries(ids).map(([key, id]) => ({ key, id, name: `check_${key}` }));
  const table = entries.map(({ key, name }) => `${key}: ${name}`).join(", ");
  return `${standalone.default(ajv, Object.fromEntries(entries.map(({ name, id }) => [name, id])))}
    const table = { ${table} };
    export const ${exported} = (key) => table[key];`;
}

const actionIds = Object.fromEntries(Object.keys(actions).map((name) => [name, name]));
const modules = {
  [packagePath("schemas/validator.ts")]: moduleOf("validatorOf", validatorOptions, formatIds),
  [packagePath("schemas/action-checker.ts")]: moduleOf("checkerOf", checkerOptions, actionIds),
};

/** Replaces those two modules by ones with the same checks and the same errors. */
export const compiledValidators: Plugin = {
  name: "validators",
  setup: (plugin) =>
    plugin.onLoad({ filter: /(validator|checker)\.ts$/ }, ({ path }) => {
      const contents = modules[path];
      return contents === undefined ? undefined : { contents, resolveDir: packagePath() };
    }),
};
