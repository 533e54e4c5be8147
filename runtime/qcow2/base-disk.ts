import { existsSync } from "node:fs";
import { dirname, relative } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { PinnedBaseDisk, PinnedDownload } from "../../schemas/generated/lock.ts";
import { sha256OfFile } from "../../schemas/hash.ts";
import { homeFolder } from "../../schemas/home.ts";
import { parseMirror, type Mirror } from "../../schemas/mirrors.ts";
import type { BaseDisk } from "../../schemas/qcow2.ts";
import { isUrl } from "../../schemas/spec/sources.ts";
import { openDownloadStore } from "../provision/download-store.ts";

export function requireBaseFile(source: string): void {
  if (isUrl(source) || existsSync(source)) return;
  throw new DroidkilnError(
    "BASE_UNAVAILABLE",
    `The base disk ${source} does not exist.`,
    "Give the path or the URL of a Debian 13 cloud image in qcow2 format.",
  );
}

export async function pinBaseDisk(
  source: string,
  lockFile: string,
  mirrors: Mirror[],
): Promise<PinnedBaseDisk> {
  if (isUrl(source)) {
    const store = openDownloadStore(homeFolder(), mirrors);
    const [{ sha256 }] = (await store.pinAll([{ url: source }])) as [PinnedDownload];
    return { image: source, digest: `sha256:${sha256}` };
  }
  requireBaseFile(source);
  return { image: relative(dirname(lockFile), source), digest: `sha256:${sha256OfFile(source)}` };
}

/** The base as a file on this machine. It is checked if it has a digest. */
export async function obtainBaseDisk(
  { source, digest, mirrors = [] }: BaseDisk,
  report: (line: string) => void,
): Promise<string> {
  const sha256 = digest?.replace("sha256:", "");
  if (isUrl(source)) {
    const store = openDownloadStore(homeFolder(), mirrors.map(parseMirror), report);
    const [path = ""] = await store.fetchAll([{ url: source, sha256 }]);
    return path;
  }
  requireBaseFile(source);
  if (!sha256 || sha256OfFile(source) === sha256) return source;
  throw new DroidkilnError(
    "CHECKSUM_MISMATCH",
    `The base disk ${source} is not the one that the lock pins.`,
    "Restore it, or pin it anew with `droidkiln lock SPEC --base-disk FILE`.",
  );
}
