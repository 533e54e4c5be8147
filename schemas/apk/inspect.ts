import { readFileSync } from "node:fs";
import { unzipSync, type UnzipFileInfo } from "fflate";
import { codeOf, DroidkilnError, messageOf } from "../errors.ts";
import type { ApkNeeds } from "../generated/lock.ts";
import { MIB } from "../sizes.ts";
import { parseManifest, type AppManifest } from "./manifest.ts";

export type ApkFacts = AppManifest & ApkNeeds;

const MANIFEST = "AndroidManifest.xml";
const LARGEST_MANIFEST = 16 * MIB;
/** The block of signature schemes 2 and later ends just where the zip's directory begins. */
const SIGNING_BLOCK_END = "APK Sig Block 42PK\x01\x02";

function factsOf(zip: Buffer): ApkFacts {
  const entries: UnzipFileInfo[] = [];
  const { [MANIFEST]: xml } = unzipSync(zip, {
    filter: (entry) => {
      entries.push(entry);
      return entry.name === MANIFEST && entry.originalSize <= LARGEST_MANIFEST;
    },
  });
  const has = (pattern: RegExp): boolean => entries.some(({ name }) => pattern.test(name));
  if (!xml && has(/^BundleConfig\.pb$|^[^/]+\.apk$/)) throw new Error("it is a bundle");
  if (!xml) throw new Error(`it has no ${MANIFEST} of 16 MiB or less`);
  const abis = entries.flatMap(({ name }) => /^lib\/([^/]+)\/[^/]+\.so$/.exec(name)?.[1] ?? []);
  const oldSignature = has(/^META-INF\/[^/]+\.(RSA|DSA|EC)$/i) ? "v1" : "none";
  return {
    ...parseManifest(Buffer.from(xml)),
    abis: [...new Set(abis)].sort(),
    signature: zip.lastIndexOf(SIGNING_BLOCK_END) >= 0 ? "v2" : oldSignature,
    packedResources: entries.some((it) => it.name === "resources.arsc" && it.compression !== 0),
  };
}

/** Needs no device and no Java. An APK may be up to 2 GiB. `label` names it in messages. */
export function inspectApk(path: string, label = path): ApkFacts {
  try {
    return factsOf(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === "ENOENT")
      throw new DroidkilnError("FILE_NOT_FOUND", `There is no file ${label}.`, "Check the path.");
    throw new DroidkilnError(
      "APK_INVALID",
      `${label} is not a readable APK: ${messageOf(error)}.`,
      "Build or download it again. Of a bundle, give the APKs in it.",
    );
  }
}

/** The part that a lock keeps, so that a build can check an app before it downloads it. */
export function needsOf(facts: ApkFacts): ApkNeeds {
  const { split, minSdk, targetSdk, abis, signature, needsSplits, packedResources } = facts;
  const needs = { minSdk, targetSdk, abis, signature, needsSplits, packedResources };
  return { package: facts.package, split, ...needs };
}
