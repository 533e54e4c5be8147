import { join, resolve } from "node:path";
import type { Machine } from "../generated/machine.ts";
import type { Display } from "../generated/manifest.ts";
import type { Spec } from "../generated/spec.ts";
import { systems } from "./catalog.ts";
import { readContents, type Contents } from "./contents.ts";
import { readMachine, readProxy, readSystem, type SystemChoice } from "./hardware.ts";
import type { Located } from "./located.ts";
import { parseSpecText } from "./parse.ts";
import { readPreferences, type Preferences } from "./preferences.ts";
import { SpecError } from "./problems.ts";
import { readSpecFile, withBases } from "./read.ts";
import { SpecReader } from "./reader.ts";

/** A valid spec, with defaults filled in, names looked up and paths made absolute. */
export interface LoadedSpec {
  name: string;
  /** Absent for a spec that was given as an object. */
  file?: string;
  lockFile: string;
  origin: SystemChoice["origin"];
  machine: Machine;
  display: Display;
  /** As HOST:PORT. */
  proxy?: string;
  preferences: Preferences;
  contents: Contents;
}

/** Takes the place of an invalid system, so that the other keys are still checked. */
const anySystem: SystemChoice = {
  id: "this system",
  engine: "qemu",
  kind: systems.ownIso,
  origin: { iso: { path: "" } },
};

function interpret(root: Located): Omit<LoadedSpec, "lockFile"> {
  const reader = new SpecReader(root);
  const { name = "", display = "viewer" } = reader.spec;
  const chosen = readSystem(reader);
  if (!chosen) Object.assign(reader.spec, { emulator: undefined, packages: undefined });
  const system = chosen ?? anySystem;
  const proxy = readProxy(reader);
  const loaded = {
    name,
    display,
    proxy,
    origin: system.origin,
    machine: readMachine(reader, system, proxy),
    preferences: readPreferences(reader, system, proxy),
    contents: readContents(reader, system),
  };
  if (reader.problems.length > 0) throw new SpecError(reader.problems);
  return loaded;
}

/**
 * Loads a spec file, or a spec object whose paths are relative to `folder`.
 * Throws a `SpecError` that holds every mistake.
 */
export function loadSpec(spec: string | Spec, folder = "."): LoadedSpec {
  if (typeof spec === "string") {
    const file = resolve(folder, spec);
    return {
      ...interpret(readSpecFile(file)),
      file,
      lockFile: file.replace(/(\.(ya?ml|json))?$/i, ".lock.json"),
    };
  }
  const loaded = interpret(
    withBases(parseSpecText(JSON.stringify(spec), resolve(folder, "spec"), false)),
  );
  return { ...loaded, lockFile: join(resolve(folder), `${loaded.name}.lock.json`) };
}
