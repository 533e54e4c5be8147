import { Ajv, type Options, type ValidateFunction } from "ajv";
import device from "./device.schema.json" with { type: "json" };
import fleet from "./fleet.schema.json" with { type: "json" };
import type { DeviceRecord } from "./generated/device.ts";
import type { FleetConnection } from "./generated/fleet.ts";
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
  fleet: FleetConnection;
}

const formats = { spec, lock, machine, manifest, device, timings, fleet } satisfies Record<
  keyof Formats,
  object
>;

export const formatIds = Object.fromEntries(
  Object.keys(formats).map((format) => [format, `${format}.schema.json`]),
);

// A test checks the schemas themselves.
export const validatorOptions: Options = {
  allErrors: true,
  verbose: true,
  strict: false,
  meta: false,
  validateSchema: false,
  schemas: [...Object.values(formats), sdk],
};

const ajv = new Ajv(validatorOptions);

/** The bundles have this function alone, compiled ahead by scripts/bundle/validators.ts. */
export function validatorOf<F extends keyof Formats>(format: F): ValidateFunction<Formats[F]> {
  return ajv.getSchema(`${format}.schema.json`) as ValidateFunction<Formats[F]>;
}
