import { inspectApk, needsOf } from "../../schemas/apk/inspect.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Lock, PinnedDownload } from "../../schemas/generated/lock.ts";
import { isSameSdk, type LockRequest } from "../../schemas/lock.ts";
import { withoutSecrets } from "../../schemas/mirrors.ts";
import type { DownloadStore } from "./downloads/store.ts";
import type { Download } from "./downloads/transfer.ts";
import { resolveSdk } from "./sdk/resolve.ts";

function distinct(downloads: Download[]): Download[] {
  return [...new Set(downloads.map(({ url }) => url))].map((url) => {
    const [wanted = { url }, ...others] = downloads.filter(
      (entry) => entry.url === url && entry.sha256,
    );
    if (others.every(({ sha256 }) => sha256 === wanted.sha256)) return wanted;
    throw new DroidkilnError(
      "SPEC_INVALID",
      `The spec gives ${url} two different checksums.`,
      "Remove the wrong one.",
    );
  });
}

async function pinDownloads(
  { downloads, apks = [], previous }: LockRequest,
  store: DownloadStore,
): Promise<PinnedDownload[]> {
  const keptPin = ({ url, sha256 }: Download): PinnedDownload | undefined =>
    previous?.downloads.find((pin) => pin.url === url && pin.sha256 === (sha256 ?? pin.sha256));
  const wanted = distinct(downloads);
  const pins = [
    ...wanted.flatMap((download) => keptPin(download) ?? []),
    ...(await store.pinAll(wanted.filter((download) => !keptPin(download)))),
  ].sort((a, b) => (a.url < b.url ? -1 : 1));
  const unread = pins.filter(({ url, apk }) => !apk && apks.includes(url));
  const paths = await store.fetchAll(unread);
  return pins.map((pin) => {
    const path = paths[unread.indexOf(pin)];
    return path ? { ...pin, apk: needsOf(inspectApk(path, withoutSecrets(pin.url))) } : pin;
  });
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
  return { version: 1, downloads: await pinDownloads(request, store), base, baseDisk, sdk };
}
