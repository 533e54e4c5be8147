// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- the library has no types
/// <reference path="./manifest-parser.d.ts" />
import ManifestParser from "@devicefarmer/adbkit-apkreader/lib/apkreader/parser/manifest.js";
import { on } from "node:events";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import yauzl from "yauzl";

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
}

const openZip = promisify<string, yauzl.Options, yauzl.ZipFile>(yauzl.open);

export async function readApk(file: string): Promise<Apk> {
  const zip = await openZip(file, { autoClose: false, lazyEntries: true });
  const abis = new Set<string>();
  let xml: Buffer | undefined;
  try {
    const entries = on(zip, "entry", { close: ["end"] }) as AsyncIterable<[yauzl.Entry]>;
    const read = promisify<yauzl.Entry, Readable>(zip.openReadStream.bind(zip));
    zip.readEntry();
    for await (const [entry] of entries) {
      const abi = /^lib\/([^/]+)\/.+\.so$/.exec(entry.fileName)?.[1];
      if (abi) abis.add(abi);
      if (entry.fileName === "AndroidManifest.xml") xml = await buffer(await read(entry));
      zip.readEntry();
    }
  } finally {
    zip.close();
  }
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
  };
}
