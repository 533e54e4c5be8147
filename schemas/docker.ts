// The names that droidkiln's things have in Docker.
import { DroidkilnError } from "./errors.ts";

/** Holds the stages that are images. */
export const STAGE_REPOSITORY = "droidkiln-stage";
/** Holds the layers that images share. */
export const LAYER_REPOSITORY = "droidkiln-layer";

/** `images/NAME-HASH` is `droidkiln/NAME:HASH`, and `stages/NAME` is `droidkiln-stage:NAME`. */
export function tagOf(output: string): string {
  const [, name, hash] = /^images\/(.+)-(\w+)$/.exec(output) ?? [];
  return name === undefined
    ? output.replace("stages/", `${STAGE_REPOSITORY}:`)
    : `droidkiln/${name}:${hash ?? ""}`;
}

/** Most stages are folders in the builders' volume. These are images too. */
export function isImageOutput(output: string): boolean {
  return /^(images\/|stages\/(system-packages|display-stack|snapshot)-)/.test(output);
}

const REGISTRY = /(?:(?:[a-z\d][a-z\d.-]*|\[[\da-f:]+\])(?::\d+)?\/)?/.source;
const PATH = /[a-z\d]+(?:(?:[._/]|__|-+)[a-z\d]+)*/.source;
const REFERENCE = new RegExp(`^(${REGISTRY}${PATH})(?::(\\w[\\w.-]{0,127}))?(?:@(sha256:\\w+))?$`);

export interface Reference {
  repository: string;
  tag?: string;
  digest?: string;
}

export function parseReference(text: string): Reference | undefined {
  const [, repository, tag, digest] = (text.length < 512 && REFERENCE.exec(text)) || [];
  return repository === undefined ? undefined : { repository, tag, digest };
}

/** The error leaves the text out, as a URL with a password is a likely mistake. */
export function requireReference(text: string, setting: "base" | "push"): Reference {
  const reference = parseReference(text);
  if (reference && !(setting === "push" && reference.digest)) return reference;
  throw new DroidkilnError(
    "REFERENCE_INVALID",
    `\`${setting}\` is not the name of an image.`,
    "Write [REGISTRY/]NAME[:TAG] in lower case, with no https://, as in registry.example/team/android.",
  );
}
