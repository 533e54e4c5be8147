// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- the library has no types
/// <reference path="./manifest-parser.d.ts" />
import ManifestParser from "@devicefarmer/adbkit-apkreader/lib/apkreader/parser/manifest.js";
import { readZip } from "./zip.ts";

export interface Apk {
  name: string;
  split?: string;
  versionCode: number;
  versionName?: string;
  minSdk: number;
  targetSdk: number;
  testOnly: boolean;
  abis: string[];
  /** Class names in full, those of the launcher first. */
  activities: string[];
  launchable: boolean;
  hasCode: boolean;
  permissions: string[];
  /** The URL schemes that it opens. */
  schemes: string[];
  instrumentation?: { name: string; targetPackage: string };
}

export function readApk(file: string): Apk {
  const { names, content: xml } = readZip(file, "AndroidManifest.xml");
  const abis = new Set(names.flatMap((name) => /^lib\/([^/]+)\/.+\.so$/.exec(name)?.[1] ?? []));
  if (!xml) throw new Error("no manifest");
  const { application, usesSdk, ...manifest } = new ManifestParser(xml).parse();
  const launchers = application?.launcherActivities ?? [];
  const minSdk = usesSdk?.minSdkVersion ?? 1;
  return {
    name: manifest.package,
    split: manifest.split,
    versionCode: manifest.versionCode ?? 0,
    versionName: manifest.versionName,
    minSdk,
    targetSdk: usesSdk?.targetSdkVersion ?? minSdk,
    testOnly: application?.testOnly === true,
    abis: [...abis],
    activities: [...launchers, ...(application?.activities ?? [])].map(({ name }) =>
      name.startsWith(".") ? manifest.package + name : name,
    ),
    launchable: launchers.length > 0,
    hasCode: names.includes("classes.dex"),
    permissions: manifest.usesPermissions.map(({ name }) => name),
    schemes: (application?.activities ?? [])
      .flatMap(({ intentFilters }) => intentFilters.flatMap(({ data }) => data))
      .flatMap(({ scheme }) => scheme ?? []),
    instrumentation: manifest.instrumentation ?? undefined,
  };
}
