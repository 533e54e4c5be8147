import { createHash } from "node:crypto";
import { XMLParser } from "fast-xml-parser";
import { DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import type { SdkDetails, SdkLabel, SdkPackage } from "../../../schemas/generated/sdk.ts";

export const CHANNELS = ["stable", "beta", "dev", "canary"] as const;
export type Channel = (typeof CHANNELS)[number];

/** One revision of a package, for x86-64 Linux. */
export interface Offer {
  package: SdkPackage;
  channel: Channel;
  obsolete: boolean;
  licenseText: string;
}

type XmlRevision = Partial<Record<"major" | "minor" | "micro" | "preview", string>>;

interface XmlArchive {
  complete: { size: string; checksum: { "#text": string }; url: string };
  "host-os"?: string;
  "host-arch"?: string;
}

interface XmlDetails {
  "@type": string;
  "api-level"?: string;
  codename?: string;
  "extension-level"?: string;
  "base-extension"?: string;
  layoutlib?: { "@api": string };
  tag?: SdkLabel[];
  vendor?: SdkLabel;
  abi?: string;
}

interface XmlPackage {
  "@path": string;
  "@obsolete"?: string;
  "type-details": XmlDetails;
  revision: XmlRevision;
  "display-name": string;
  "uses-license"?: { "@ref": string };
  dependencies?: { dependency?: { "@path": string; "min-revision"?: XmlRevision }[] };
  channelRef?: { "@ref": string };
  archives: { archive?: XmlArchive[] };
}

interface XmlRoot {
  license?: { "@id": string; "#text": string }[];
  remotePackage?: XmlPackage[];
  site?: { "@type": string; url: string }[];
}

const lists = new Set(["license", "remotePackage", "archive", "dependency", "tag", "site"]);

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  removeNSPrefix: true,
  parseTagValue: false,
  isArray: (name) => lists.has(name),
});

function readDocument<T>(xml: string, url: string, read: (root: XmlRoot) => T): T {
  try {
    const document = parser.parse(xml) as Record<string, XmlRoot | undefined>;
    const root = document["sdk-repository"] ?? document["sdk-sys-img"] ?? document["site-list"];
    if (root === undefined) throw new Error("it has another root element");
    return read(root);
  } catch (error) {
    throw new DroidkilnError(
      "SDK_MANIFEST_INVALID",
      `${url} is not an SDK manifest: ${messageOf(error).slice(0, 200)}`,
      "A mirror or proxy may have answered in its place; check them.",
    );
  }
}

function revisionOf({ major, minor, micro, preview }: XmlRevision): string {
  const release = [major, minor, micro].filter(Boolean).map(Number).join(".");
  return preview ? `${release}-rc${Number(preview)}` : release;
}

function detailsOf(xml: XmlDetails): SdkDetails {
  const types = ["platform", "source", "sysImg"] as const;
  const label = ({ id, display }: SdkLabel): SdkLabel => ({ id, display });
  return {
    type: types.find((type) => xml["@type"].endsWith(`:${type}DetailsType`)) ?? "generic",
    apiLevel: xml["api-level"],
    codename: xml.codename,
    extensionLevel: xml["extension-level"],
    baseExtension: xml["base-extension"] ? xml["base-extension"] === "true" : undefined,
    layoutlibApi: xml.layoutlib?.["@api"],
    tags: xml.tag?.map(label),
    vendor: xml.vendor && label(xml.vendor),
    abi: xml.abi,
  };
}

function suitsHost(archive: XmlArchive): boolean {
  return (archive["host-os"] ?? "linux") === "linux" && (archive["host-arch"] ?? "x64") === "x64";
}

/** `url` is the manifest's upstream URL, to which its archives are relative. */
export function parseManifest(xml: string, url: string): Offer[] {
  return readDocument(xml, url, ({ license: licenses = [], remotePackage = [] }) =>
    remotePackage.flatMap((remote): Offer[] => {
      const archive = remote.archives.archive?.find(suitsHost)?.complete;
      const license = licenses.find((text) => text["@id"] === remote["uses-license"]?.["@ref"]);
      if (!archive || !license) return [];
      const found: SdkPackage = {
        path: remote["@path"],
        revision: revisionOf(remote.revision),
        displayName: remote["display-name"],
        url: new URL(archive.url, url).href,
        size: Number(archive.size),
        sha1: archive.checksum["#text"].toLowerCase(),
        license: license["@id"],
        dependencies: remote.dependencies?.dependency?.map((dependency) => ({
          path: dependency["@path"],
          minRevision: dependency["min-revision"] && revisionOf(dependency["min-revision"]),
        })),
        details: detailsOf(remote["type-details"]),
      };
      const channel = Number(remote.channelRef?.["@ref"].replace("channel-", "") ?? 0);
      return [
        {
          // Drops the undefined fields, so that a fresh lock equals one read from disk.
          package: JSON.parse(JSON.stringify(found)) as SdkPackage,
          channel: CHANNELS[channel] ?? "canary",
          obsolete: remote["@obsolete"] === "true",
          licenseText: license["#text"],
        },
      ];
    }),
  );
}

/** The URLs of the manifests of system images. */
export function parseSiteList(xml: string, url: string): string[] {
  return readDocument(xml, url, ({ site = [] }) =>
    site
      .filter((entry) => entry["@type"].endsWith(":sysImgSiteType"))
      .map((entry) => new URL(entry.url, url).href),
  );
}

/** What sdkmanager writes under licenses/: the SHA-1 of the text with its lines unwrapped. */
export function licenseHash(text: string): string {
  const unwrapped = text
    .replace(/(?<=[ \t\n\r])[ \t]*/g, "")
    .replace(/(?<!\n)\n(?!\n)/g, " ")
    .replace(/ +/g, " ")
    .trim();
  return createHash("sha1").update(unwrapped).digest("hex");
}
