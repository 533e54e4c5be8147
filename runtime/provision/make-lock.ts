import pLimit from "p-limit";
import { inspectApk, needsOf } from "../../schemas/apk/inspect.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Lock, PinnedDownload } from "../../schemas/generated/lock.ts";
import { isSameSdk, type LockRequest } from "../../schemas/lock.ts";
import { withoutSecrets } from "../../schemas/mirrors.ts";
import type { DownloadStore } from "./downloads/store.ts";
import { resolveSdk } from "./sdk/resolve.ts";

/** Each holds a lease, and finding a free one takes longer the more there are. */
const PINS_AT_ONCE = 4;

async function pinAll(
  { downloads, apks = [], previous }: LockRequest,
  store: DownloadStore,
): Promise<PinnedDownload[]> {
  const urls = [...new Set(downloads.map(({ url }) => url))].sort();
  const pin = async (url: string): Promise<PinnedDownload> => {
    const [wanted = { url }, ...others] = downloads.filter(
      (entry) => entry.url === url && entry.sha256,
    );
    if (others.some(({ sha256 }) => sha256 !== wanted.sha256)) {
      throw new DroidkilnError(
        "SPEC_INVALID",
        `The spec gives ${url} two different checksums.`,
        "Remove the wrong one.",
      );
    }
    const kept = previous?.downloads.find((entry) => entry.url === url);
    const isKept = kept && kept.sha256 === (wanted.sha256 ?? kept.sha256);
    const pinned: PinnedDownload = isKept ? kept : await store.pin(wanted);
    if (pinned.apk || !apks.includes(url)) return pinned;
    const [path = ""] = await store.fetchAll([pinned]);
    return { ...pinned, apk: needsOf(inspectApk(path, withoutSecrets(url))) };
  };
  return pLimit(PINS_AT_ONCE).map(urls, pin);
}

async function pinSdk({ sdk: request, previous, mirrors }: LockRequest): Promise<Lock["sdk"]> {
  if (isSameSdk(previous, request)) return previous?.sdk;
  return request && { request, resolved: await resolveSdk(request, mirrors) };
}

export async function makeLock(request: LockRequest, store: DownloadStore): Promise<Lock> {
  // The SDK first: it refuses an impossible request before anything is downloaded.
  const sdk = await pinSdk(request);
  const base = sdk && (request.base ?? request.previous?.base);
  const baseDisk = sdk && (request.baseDisk ?? request.previous?.baseDisk);
  return { version: 1, downloads: await pinAll(request, store), base, baseDisk, sdk };
}
