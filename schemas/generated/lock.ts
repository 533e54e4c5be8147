// Generated from lock.schema.json by scripts/generate.ts.

/**
 * Pins every download of a spec. Written by `droidkiln lock`.
 */
export interface Lock {
  version: 1;
  downloads: PinnedDownload[];
  base?: PinnedBase;
  baseDisk?: PinnedBaseDisk;
  sdk?: {
    request: SdkRequest;
    resolved: SdkLock;
  };
}
export interface PinnedDownload {
  url: string;
  size: number;
  sha256: string;
  apk?: ApkNeeds;
}
/**
 * What decides where an APK can run.
 */
export interface ApkNeeds {
  package: string;
  split?: string;
  minSdk: number;
  targetSdk: number;
  abis: string[];
  /**
   * v2 stands for any later scheme too.
   */
  signature: "none" | "v1" | "v2";
  needsSplits: boolean;
  packedResources: boolean;
}
/**
 * The docker target's base image. Only `droidkiln lock --base` adds it.
 */
export interface PinnedBase {
  image: string;
  digest: string;
}
/**
 * The qcow2 provider's cloud image: a URL, or a path from the lock's folder. Only `droidkiln lock --base-disk` adds it.
 */
export interface PinnedBaseDisk {
  image: string;
  digest: string;
}
/**
 * What the spec asked for.
 */
export interface SdkRequest {
  system: string;
  packages: string[];
  channel: "stable" | "beta" | "dev" | "canary";
  emulatorVersion?: string;
}
/**
 * The SDK packages of an image, resolved from Google's manifests.
 */
export interface SdkLock {
  /**
   * The system image comes first.
   *
   * @minItems 1
   */
  packages: SdkPackage[];
  licenses: SdkLicense[];
}
export interface SdkPackage {
  path: string;
  revision: string;
  displayName: string;
  url: string;
  size: number;
  sha1: string;
  license: string;
  dependencies?: SdkDependency[];
  details: SdkDetails;
}
export interface SdkDependency {
  path: string;
  minRevision?: string;
}
/**
 * The manifest's type-details, which package.xml repeats.
 */
export interface SdkDetails {
  type: "generic" | "platform" | "source" | "sysImg";
  /**
   * Such as 35, 36.1 or 35x.
   */
  apiLevel?: string;
  codename?: string;
  extensionLevel?: string;
  baseExtension?: boolean;
  layoutlibApi?: string;
  tags?: SdkLabel[];
  vendor?: SdkLabel;
  abi?: string;
}
export interface SdkLabel {
  id: string;
  display: string;
}
export interface SdkLicense {
  id: string;
  /**
   * Of the text, as sdkmanager records an acceptance.
   */
  hash: string;
}
