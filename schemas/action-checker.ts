import { Ajv, type Options, type ValidateFunction } from "ajv";
import { actions } from "./generated/action-table.ts";
import type { ActionName, StreamName } from "./generated/actions.ts";

// A test checks the schemas themselves.
export const checkerOptions: Options = {
  verbose: true,
  useDefaults: true,
  strict: false,
  strictNumbers: true,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  schemas: Object.fromEntries(Object.entries(actions).map(([name, it]) => [name, it.arguments])),
};

const ajv = new Ajv(checkerOptions);

/** The bundles have this function alone, compiled ahead by scripts/bundle/validators.ts. */
export function checkerOf(name: ActionName | StreamName): ValidateFunction {
  return ajv.getSchema(name) as ValidateFunction;
}
