import BinaryXmlParser, {
  type XmlElement,
} from "@devicefarmer/adbkit-apkreader/lib/apkreader/parser/binaryxml.js";

export interface AppManifest {
  package: string;
  /** The name of a split. A base APK has none. */
  split?: string;
  versionCode: number;
  /** Absent if it is kept in the app's resources. */
  versionName?: string;
  minSdk: number;
  targetSdk: number;
  launcher?: string;
  tvLauncher?: string;
  permissions: string[];
  needsSplits: boolean;
}

const CHUNK_HEADER_BYTES = 8;
/** Build.VERSION_CODES.CUR_DEVELOPMENT, which a preview's code name stands for. */
const PREVIEW_API = 10_000;

function valueOf(element: XmlElement | undefined, name: string): unknown {
  const found = element?.attributes?.find((attribute) => attribute.name === name);
  return found?.value ?? found?.typedValue.value;
}

function textOf(element: XmlElement | undefined, name: string): string | undefined {
  const value = valueOf(element, name);
  const isPlain = typeof value === "string" && !value.startsWith("resourceId:");
  return (isPlain && value) || undefined;
}

function numberOf(element: XmlElement | undefined, name: string): number | undefined {
  const value = Number(valueOf(element, name) ?? Number.NaN);
  return Number.isInteger(value) ? value : undefined;
}

function apiOf(element: XmlElement | undefined, name: string): number | undefined {
  return numberOf(element, name) ?? (textOf(element, name) ? PREVIEW_API : undefined);
}

function childrenOf(element: XmlElement | undefined, ...names: string[]): XmlElement[] {
  return element?.childNodes?.filter(({ nodeName }) => names.includes(nodeName)) ?? [];
}

function namesOf(element: XmlElement, ...tags: string[]): string[] {
  return childrenOf(element, ...tags).flatMap((child) => textOf(child, "name") ?? []);
}

function launcherOf(root: XmlElement, category: string): string | undefined {
  const launches = (filter: XmlElement): boolean =>
    namesOf(filter, "action").includes("android.intent.action.MAIN") &&
    namesOf(filter, "category").includes(`android.intent.category.${category}`);
  const activity = childrenOf(childrenOf(root, "application")[0], "activity", "activity-alias")
    .filter((candidate) => valueOf(candidate, "enabled") !== false)
    .find((candidate) => childrenOf(candidate, "intent-filter").some(launches));
  return textOf(activity, "name")?.replace(
    /^\.|^(?=[^.]*$)/,
    () => `${textOf(root, "package") ?? ""}.`,
  );
}

/** The parser never returns from a chunk that claims to be empty. */
function requireSoundChunks(xml: Buffer): void {
  for (let at = CHUNK_HEADER_BYTES; at < xml.length; at += xml.readUInt32LE(at + 4))
    if (xml.readUInt32LE(at + 4) < CHUNK_HEADER_BYTES) throw new Error("its manifest is damaged");
}

/** Reads a compiled AndroidManifest.xml. */
export function parseManifest(xml: Buffer): AppManifest {
  requireSoundChunks(xml);
  const root = new BinaryXmlParser(xml).parse() ?? undefined;
  const name = textOf(root, "package");
  if (!root || !name) throw new Error("its manifest names no package");
  const [sdk] = childrenOf(root, "uses-sdk");
  const minSdk = apiOf(sdk, "minSdkVersion") ?? 1;
  const [application] = childrenOf(root, "application");
  return {
    package: name,
    split: textOf(root, "split"),
    versionCode: numberOf(root, "versionCode") ?? 0,
    versionName: textOf(root, "versionName"),
    minSdk,
    targetSdk: apiOf(sdk, "targetSdkVersion") ?? minSdk,
    launcher: launcherOf(root, "LAUNCHER"),
    tvLauncher: launcherOf(root, "LEANBACK_LAUNCHER"),
    permissions: [...new Set(namesOf(root, "uses-permission", "uses-permission-sdk-23"))],
    needsSplits:
      textOf(root, "requiredSplitTypes") !== undefined ||
      [root, application].some((element) => valueOf(element, "isSplitRequired") === true),
  };
}
