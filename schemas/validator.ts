import { Ajv, type ValidateFunction } from "ajv";
import device from "./device.schema.json" with { type: "json" };
import type { DeviceRecord } from "./generated/device.ts";
import type { Lock } from "./generated/lock.ts";
import type { Machine } from "./generated/machine.ts";
import type { Manifest } from "./generated/manifest.ts";
import type { Spec } from "./generated/spec.ts";
import type { Timings } from "./generated/timings.ts";
import lock from "./lock.schema.json" with { type: "json" };
import machine from "./machine.schema.json" with { type: "json" };
import manifest from "./manifest.schema.json" with { type: "json" };
import sdk from "./sdk.schema.json" with { type: "json" };
import spec from "./spec.schema.json" with { type: "json" };
import timings from "./timings.schema.json" with { type: "json" };

export interface Formats {
  spec: Spec;
  lock: Lock;
  machine: Machine;
  manifest: Manifest;
  device: DeviceRecord;
  timings: Timings;
}

// Each schema is compiled when it is first used, so checking and optimizing it would only delay a
// command. A test checks the schemas themselves.
const ajv = new Ajv({
  allErrors: true,
  verbose: true,
  strict: false,
  meta: false,
  validateSchema: false,
  code: { optimize: false },
  schemas: [spec, lock, machine, manifest, sdk, device, timings],
});

export function validatorOf<F extends keyof Formats>(format: F): ValidateFunction<Formats[F]> {
  return ajv.getSchema(`${format}.schema.json`) as ValidateFunction<Formats[F]>;
}
