import XMLBuilder from "fast-xml-builder";
import type { SdkDetails, SdkPackage } from "../../../schemas/generated/sdk.ts";
import { splitRevision } from "./revision.ts";

const SCHEMAS = "http://schemas.android.com";

/** The versions that the 2-3 manifests use. */
const namespaces: Record<SdkDetails["type"], string> = {
  generic: `${SCHEMAS}/repository/android/generic/02`,
  platform: `${SCHEMAS}/sdk/android/repo/repository2/03`,
  source: `${SCHEMAS}/sdk/android/repo/repository2/03`,
  sysImg: `${SCHEMAS}/sdk/android/repo/sys-img2/03`,
};

function revisionElements(revision: string): object {
  const {
    numbers: [major, minor, micro],
    preview,
  } = splitRevision(revision);
  return { major, minor, micro, preview };
}

/**
 * What sdkmanager and Android Studio read to know that a package is installed. The licence
 * element is optional and left out, because a lock holds no licence text.
 */
export function packageXml({
  path,
  revision,
  displayName,
  dependencies,
  details,
}: SdkPackage): string {
  const localPackage = {
    "@_path": path,
    "@_obsolete": "false",
    "type-details": {
      "@_xsi:type": `details:${details.type}DetailsType`,
      "api-level": details.apiLevel,
      codename: details.codename,
      "extension-level": details.extensionLevel,
      "base-extension": details.baseExtension,
      layoutlib: details.layoutlibApi && { "@_api": details.layoutlibApi },
      tag: details.tags?.map(({ id, display }) => ({ id, display })),
      vendor: details.vendor && { id: details.vendor.id, display: details.vendor.display },
      abi: details.abi,
    },
    revision: revisionElements(revision),
    "display-name": displayName,
    dependencies: dependencies && {
      dependency: dependencies.map(({ path, minRevision }) => ({
        "@_path": path,
        "min-revision": minRevision && revisionElements(minRevision),
      })),
    },
  };
  return new XMLBuilder({ ignoreAttributes: false, format: true, suppressEmptyNode: true }).build({
    "?xml": { "@_version": "1.0", "@_encoding": "UTF-8", "@_standalone": "yes" },
    "common:repository": {
      "@_xmlns:common": `${SCHEMAS}/repository/android/common/02`,
      "@_xmlns:details": namespaces[details.type],
      "@_xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
      localPackage,
    },
  });
}
