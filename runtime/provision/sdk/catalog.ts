import { codeOf } from "../../../schemas/errors.ts";
import type { Mirror } from "../../../schemas/mirrors.ts";
import { fetchText } from "../downloads/text.ts";
import { type Offer, parseManifest, parseSiteList } from "./manifest.ts";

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
