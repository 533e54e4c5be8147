import { createHash } from "node:crypto";
import { mkdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { withoutSecrets } from "../../../schemas/mirrors.ts";
import type { Download } from "./transfer.ts";

const VERSION = "v1";
const SHELVES = ["files", "unpacked", "partial"] as const;

/** The store's folders. An entry has the same name on every shelf, bar a suffix after a dot. */
export class Layout {
  readonly root: string;
  readonly shelves: string[];

  constructor(folder: string) {
    this.root = resolve(folder, VERSION);
    this.shelves = SHELVES.map((shelf) => this.path(shelf));
  }

  path(shelf: (typeof SHELVES)[number] | "locks" | "trash", name = ""): string {
    return join(this.root, shelf, name);
  }

  async make(): Promise<void> {
    for (const shelf of this.shelves) await mkdir(shelf, { recursive: true });
  }
}

/** Checks the checksums' form, as they become file names. */
export function normalized({ url, size, ...given }: Download): Download {
  const [sha256, sha1] = [given.sha256?.toLowerCase(), given.sha1?.toLowerCase()];
  const isHex = (text: string | undefined, digits: number): boolean =>
    text === undefined || (text.length === digits && /^[\da-f]+$/.test(text));
  if (isHex(sha256, 64) && isHex(sha1, 40)) return { url, size, sha256, sha1 };
  throw new DroidkilnError(
    "CHECKSUM_INVALID",
    `The checksum given for ${withoutSecrets(url)} is malformed.`,
    "A sha256 has 64 hexadecimal digits, and a sha1 has 40.",
  );
}

export function nameOf({ url, sha256, sha1 }: Download): string {
  if (sha256) return `sha256-${sha256}`;
  return sha1 ? `sha1-${sha1}` : `url-${createHash("sha256").update(url).digest("hex")}`;
}

export async function sizeOf(path: string): Promise<number | undefined> {
  return (await stat(path).catch(() => undefined))?.size;
}
