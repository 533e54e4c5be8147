import { DroidkilnError } from "../../../schemas/errors.ts";
import { sha256OfFile } from "../../../schemas/hash.ts";
import { withoutSecrets } from "../../../schemas/mirrors.ts";
import type { SourceLocation, SourceLocations } from "../../../schemas/stages.ts";
import type { DownloadStore } from "../downloads/store.ts";

export interface SourceFile {
  path: string;
  /** Its URL or file name, for messages. */
  label: string;
  size: number;
  /** In the download store, where nobody changes it. */
  stored: boolean;
}

/** Finds a file by its SHA-256. */
export type Sources = (sha256: string) => SourceFile;

export function labelOf(location: SourceLocation): string {
  return "url" in location ? withoutSecrets(location.url) : location.name;
}

function requireContent(path: string, sha256: string): void {
  if (sha256OfFile(path) === sha256) return;
  throw new DroidkilnError(
    "CHECKSUM_MISMATCH",
    `${path} does not have the SHA-256 ${sha256}.`,
    "If the spec gives that sha256, correct it. Otherwise the file changed during the build: build again.",
  );
}

/** Downloads a stage's URLs, all at once, and checks that its local files are what its key says. */
export async function gatherSources(
  locations: SourceLocations,
  store: DownloadStore,
): Promise<Sources> {
  const entries = Object.entries(locations);
  const downloads = entries.flatMap(([sha256, location]) =>
    "url" in location ? [{ ...location, sha256 }] : [],
  );
  for (const [sha256, location] of entries)
    if ("path" in location) requireContent(location.path, sha256);
  const paths = downloads.length > 0 ? await store.fetchAll(downloads) : [];
  return (sha256) => {
    const location = locations[sha256];
    if (!location) throw new Error(`The stage was given no source for ${sha256}.`);
    const stored = paths[downloads.findIndex((download) => download.sha256 === sha256)] ?? "";
    return {
      path: "path" in location ? location.path : stored,
      label: labelOf(location),
      size: location.size,
      stored: "url" in location,
    };
  };
}
