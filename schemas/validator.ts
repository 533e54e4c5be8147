import { Ajv, type ValidateFunction } from "ajv";
import type { Machine } from "./generated/machine.ts";
import machine from "./machine.schema.json" with { type: "json" };

export interface Formats {
  machine: Machine;
}

const ajv = new Ajv({
  allErrors: true,
  verbose: true,
  allowUnionTypes: true,
  validateSchema: false,
  schemas: [machine],
});

export function validatorOf<F extends keyof Formats>(format: F): ValidateFunction<Formats[F]> {
  return ajv.getSchema(`${format}.schema.json`) as ValidateFunction<Formats[F]>;
}
