import { closest } from "fastest-levenshtein";
import { codeOf, DroidkilnError } from "../../../schemas/errors.ts";
import type { SdkPackage } from "../../../schemas/generated/sdk.ts";
import type { Mirror } from "../../../schemas/mirrors.ts";
import { fetchText } from "../downloads/text.ts";
import { isRunnableSystem, isWithin, newestFirst } from "./choose.ts";
import { type Channel, type Offer, parseManifest, parseSiteList } from "./manifest.ts";

const REPOSITORY = "https://dl.google.com/android/repository/";

async function fetchSystemImages(mirrors: readonly Mirror[]): Promise<Offer[]> {
  const listUrl = `${REPOSITORY}addons_list-5.xml`;
  const sites = parseSiteList(await fetchText(listUrl, mirrors), listUrl);
  const manifests = sites.map((url) =>
    fetchManifest(url, mirrors).catch((error: unknown) => {
      // A mirror need not hold every kind of image.
      if (codeOf(error) === "DOWNLOAD_NOT_FOUND") return [];
      throw error;
    }),
  );
  return (await Promise.all(manifests)).flat();
}

async function fetchManifest(url: string, mirrors: readonly Mirror[]): Promise<Offer[]> {
  return parseManifest(await fetchText(url, mirrors), url);
}

/** Every tool and system image that Google offers for x86-64 Linux. */
export async function fetchCatalog(mirrors: readonly Mirror[]): Promise<Offer[]> {
  const tools = fetchManifest(`${REPOSITORY}repository2-3.xml`, mirrors);
  return (await Promise.all([tools, fetchSystemImages(mirrors)])).flat();
}

/** The system images that the emulator can run, newest Android first. */
export async function listSystems(
  mirrors: readonly Mirror[],
  { channel = "stable" }: { channel?: Channel } = {},
): Promise<SdkPackage[]> {
  const offers = (await fetchCatalog(mirrors)).filter(
    (offer) => isRunnableSystem(offer) && isWithin(offer, channel) && !offer.obsolete,
  );
  const byPath = new Map(
    newestFirst(offers)
      .reverse()
      .map((o) => [o.package.path, o.package]),
  );
  const level = ({ details }: SdkPackage): number => parseFloat(details.apiLevel ?? "0");
  return [...byPath.values()].sort((a, b) => level(b) - level(a) || (a.path < b.path ? -1 : 1));
}

export async function licenseText(id: string, mirrors: readonly Mirror[]): Promise<string> {
  const catalog = await fetchCatalog(mirrors);
  const offer = catalog.find((candidate) => candidate.package.license === id);
  if (offer) return offer.licenseText;
  const ids = catalog.map((candidate) => candidate.package.license);
  throw new DroidkilnError(
    "LICENSE_UNKNOWN",
    `No SDK package has the licence ${id}.`,
    `Did you mean ${closest(id, ids)}?`,
  );
}
