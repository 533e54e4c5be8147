import { resolve } from "node:path";
import { parseReference } from "./docker.ts";
import { DroidkilnError } from "./errors.ts";
import type { StageKind } from "./stages.ts";

export type CacheLocation = { folder: string } | { repository: string };

export interface CacheSettings {
  from: CacheLocation[];
  to?: CacheLocation;
}

/** The others take a moment. Verification is never shared: it speaks for the host that ran it. */
export function isSharedStage(kind: StageKind): boolean {
  return kind === "android-sdk" || kind === "first-boot" || kind === "customization";
}

export function nameOfCache(location: CacheLocation): string {
  return "folder" in location ? location.folder : `oci://${location.repository}`;
}

function parseLocation(text: string, base: string): CacheLocation {
  // These would otherwise become folders with odd names, and share nothing.
  const isRegistryWithoutScheme = /^[\w-]+(\.[a-z\d-]+)+(:\d+)?\/|^type=|^localhost:/.test(text);
  if (text && !text.includes("://") && !isRegistryWithoutScheme)
    return { folder: resolve(base, text) };
  const { repository, tag, digest } = parseReference(/^oci:\/\/(.*)/.exec(text)?.[1] ?? "") ?? {};
  if (repository && !tag && !digest) return { repository };
  throw new DroidkilnError(
    "CACHE_INVALID",
    // The text is left out, as a URL with a password is a likely mistake.
    "A cache is named in a way that droidkiln does not know.",
    "Write a folder, such as ./cache, or oci://REGISTRY/NAME in lower case with no tag.",
  );
}

/** Folders start at `base`. */
export function parseCacheSettings(
  { cacheFrom = [], cacheTo }: { cacheFrom?: string[]; cacheTo?: string },
  base: string,
): CacheSettings | undefined {
  if (cacheFrom.length === 0 && cacheTo === undefined) return undefined;
  const from = cacheFrom.map((text) => parseLocation(text, base));
  return { from, to: cacheTo === undefined ? undefined : parseLocation(cacheTo, base) };
}
