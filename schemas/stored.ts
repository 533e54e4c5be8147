import { readFileSync } from "node:fs";
import { DroidkilnError, messageOf } from "./errors.ts";
import { firstFlaw } from "./flaw.ts";
import { validatorOf, type Formats } from "./validator.ts";

type StoredFormat = Exclude<keyof Formats, "spec">;

const NEWEST_VERSION = 1;

const remedies: Partial<Record<StoredFormat, string>> = {
  lock: "Restore it from version control, or delete it and run `droidkiln lock`.",
  timings: "Give a file that `droidkiln bench --out` wrote.",
};

/** Reads a file that droidkiln wrote, and checks it against its schema. */
export function readStored<F extends StoredFormat>(format: F, path: string): Formats[F] {
  return parseStored(format, new TextDecoder().decode(readFileSync(path)), path);
}

/** `path` says in errors where the text came from. */
export function parseStored<F extends StoredFormat>(
  format: F,
  text: string,
  path: string,
): Formats[F] {
  const damaged = (cause: string): DroidkilnError =>
    new DroidkilnError(
      "FILE_DAMAGED",
      `${path} is not a valid ${format}: ${cause}`,
      remedies[format] ?? "Build or import the image again.",
    );
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw damaged(messageOf(error));
  }
  const version = (value as { version?: unknown } | null)?.version;
  if (typeof version === "number" && version > NEWEST_VERSION) {
    throw new DroidkilnError(
      "FORMAT_TOO_NEW",
      `${path} has format ${version}, and this droidkiln reads up to ${NEWEST_VERSION}.`,
      "Upgrade droidkiln.",
    );
  }
  const validate = validatorOf(format);
  if (validate(value)) return value;
  throw damaged(firstFlaw(validate.errors));
}
