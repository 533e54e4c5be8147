import { join } from "node:path";
import { homeFolder } from "./home.ts";

/** A Pulumi backend that holds builders, VM images or their users. */
export interface Backend {
  version: 1;
  /** Default: the one that `pulumi login` chose. */
  url?: string;
  /** Default: the passphrase in the environment. */
  passphraseFile?: string;
}

export function backendsFolder(): string {
  return join(homeFolder(), "vm", "backends");
}
