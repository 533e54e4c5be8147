import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { DroidkilnError } from "../errors.ts";
import { MIB } from "../sizes.ts";
import { extend, type Located } from "./located.ts";
import { parseSpecText } from "./parse.ts";
import { shortPath, SpecError } from "./problems.ts";

const LONGEST_CHAIN = 10;

/** A path as written in the spec file `file`. Backslashes come from Windows. */
export function resolveFrom(file: string, path: string): string {
  return resolve(dirname(file), path.replaceAll("\\", "/").replace(/^~(?=\/)/, homedir()));
}

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** Merges a spec over the bases that it extends. `chain` holds the files that led here. */
export function withBases(spec: Located, chain: string[] = []): Located {
  if (!(spec.value instanceof Map)) return spec;
  const reference = spec.value.get("extends");
  if (typeof reference?.value !== "string") return spec;
  const refuse = (message: string): SpecError => new SpecError([{ ...reference.place, message }]);
  const base = resolveFrom(reference.place.file, reference.value);
  if (chain.includes(base)) throw refuse(`extends leads in a circle, back to ${shortPath(base)}.`);
  if (chain.length > LONGEST_CHAIN)
    throw refuse(`extends goes more than ${LONGEST_CHAIN} files deep.`);
  if (!isFile(base)) throw refuse(`extends names ${shortPath(base)}, which is not a file.`);
  spec.value.delete("extends");
  return extend(readSpecFile(base, chain), spec);
}

export function readSpecFile(file: string, chain: string[] = []): Located {
  if (!isFile(file)) {
    throw new DroidkilnError(
      "SPEC_NOT_FOUND",
      `${shortPath(file)} is not a file.`,
      "Name a spec, such as images/NAME.yaml.",
    );
  }
  const refuse = (message: string): SpecError =>
    new SpecError([{ file, line: 1, column: 1, message }]);
  if (statSync(file).size > MIB) throw refuse("A spec may have at most 1 MiB.");
  const bytes = readFileSync(file);
  if (!isUtf8(bytes) || bytes.includes(0)) throw refuse("The file is not UTF-8. Save it as UTF-8.");
  const spec = parseSpecText(new TextDecoder().decode(bytes), file);
  if (!(spec.value instanceof Map))
    throw refuse("A spec is a map of keys and values, starting with name and system.");
  return withBases(spec, [...chain, file]);
}
