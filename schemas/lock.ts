import { existsSync } from "node:fs";
import { quote } from "shlex";
import type { BuildNetwork } from "./build-network.ts";
import { DroidkilnError } from "./errors.ts";
import type { Lock, SdkRequest } from "./generated/lock.ts";
import { canonicalJson } from "./hash.ts";
import type { Mirror } from "./mirrors.ts";
import type { LoadedSpec } from "./spec/load.ts";
import { shortPath } from "./spec/problems.ts";
import { readStored } from "./stored.ts";

/** What a lock must pin. */
export interface LockNeeds {
  downloads: { url: string; size?: number; sha256?: string }[];
  /** The URLs among those that are apps. */
  apks?: string[];
  sdk?: SdkRequest;
}

export interface LockRequest extends LockNeeds {
  mirrors: Mirror[];
  network?: BuildNetwork;
  /** Its pins stay, as far as they still apply. */
  previous?: Lock;
  /** Default: the previous lock's. */
  base?: Lock["base"];
  baseDisk?: Lock["baseDisk"];
}

export function lockNeedsOf({ origin, contents }: LoadedSpec): LockNeeds {
  const sources = [
    "iso" in origin ? origin.iso : undefined,
    ...contents.apps.flatMap(({ apks }) => apks),
    ...contents.files.map(({ content }) => content),
    contents.armBridge,
  ];
  const downloads = sources.flatMap((source) => (source && "url" in source ? [source] : []));
  const apks = contents.apps.flatMap((app) =>
    app.apks.flatMap((it) => ("url" in it ? it.url : [])),
  );
  return { downloads, apks, sdk: "sdk" in origin ? origin.sdk : undefined };
}

export function readLock(file: string): Lock | undefined {
  return existsSync(file) ? readStored("lock", file) : undefined;
}

export function formatLock(lock: Lock): string {
  return `${JSON.stringify(lock, null, 2)}\n`;
}

/** The base image to build on: the one asked for, or else the lock's, with its digest if pinned. */
export function baseOf({ base }: Lock, wanted = base?.image): string | undefined {
  return base && base.image === wanted ? `${base.image}@${base.digest}` : wanted;
}

export function isSameSdk(lock: Lock | undefined, request: SdkRequest | undefined): boolean {
  return canonicalJson(lock?.sdk?.request) === canonicalJson(request);
}

function staleness(lock: Lock, { downloads, sdk }: LockNeeds): string | undefined {
  for (const { url, sha256 } of downloads) {
    const pinned = lock.downloads.find((entry) => entry.url === url);
    if (!pinned) return `it does not pin ${url}`;
    if (sha256 && sha256 !== pinned.sha256) return `it has another sha256 for ${url}`;
  }
  const unused = lock.downloads.find((entry) => !downloads.some(({ url }) => url === entry.url));
  if (unused) return `the spec no longer uses ${unused.url}`;
  return isSameSdk(lock, sdk) ? undefined : "the spec asks for other SDK packages";
}

export function requireCurrentLock(lock: Lock, spec: LoadedSpec): void {
  const reason = staleness(lock, lockNeedsOf(spec));
  if (!reason) return;
  throw new DroidkilnError(
    "LOCK_STALE",
    `${shortPath(spec.lockFile)} is stale: ${reason}.`,
    spec.file
      ? `Run \`droidkiln lock ${quote(shortPath(spec.file))}\`.`
      : "Delete it, and the next build writes a new one.",
  );
}
