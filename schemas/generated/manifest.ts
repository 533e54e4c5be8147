// Generated from manifest.schema.json by scripts/generate.ts.

export type TargetName = "qemu" | "docker" | "kvm-vm";
export type EngineName = "qemu" | "emulator";
export type Display = "viewer" | "none";

/**
 * What an image was made from and what was found in it. Stored as manifest.json in the image.
 */
export interface Manifest {
  version: 1;
  /**
   * The name and a hash of all inputs.
   */
  id: string;
  name: string;
  target: TargetName;
  createdAt: string;
  machine: Machine;
  display: Display;
  customization: CustomizationInputs;
  /**
   * The URL or file name of each input, by SHA-256.
   */
  sources: {
    [k: string]: string;
  };
  sdk?: SdkLock;
  base?: BaseSystem;
  stages: StageTime[];
  android: AndroidFacts;
  apps: InstalledApp[];
  verification?: Verification;
}
/**
 * A spec's hardware and system with every default filled in. Stored as machine.json beside the disks.
 */
export interface Machine {
  version: 1;
  engine: EngineName;
  system: SystemTraits;
  screen: Screen;
  memoryMib: number;
  cores: number;
  diskMib: number;
  /**
   * The guest can reach no network.
   */
  offline: boolean;
  /**
   * Its images carry no warm state.
   */
  warm?: false;
  /**
   * An HTTP proxy for the guest, as HOST:PORT.
   */
  proxy?: string;
  /**
   * Added to the engine's command line.
   */
  flags: string[];
  /**
   * QEMU only.
   */
  kernelArguments: string[];
  /**
   * Emulator only: raw config.ini keys.
   */
  config: {
    [k: string]: string;
  };
}
export interface SystemTraits {
  /**
   * A catalogue name, an SDK package path, or `iso`.
   */
  id: string;
  /**
   * Unknown for a user's own ISO.
   */
  api?: number;
  /**
   * `adb root` works.
   */
  root: boolean;
  /**
   * A home screen appears after boot.
   */
  launcher: boolean;
  touch: boolean;
  /**
   * Apps draw without `debug.hwui.drawing_enabled=1`.
   */
  drawing: boolean;
}
export interface Screen {
  width: number;
  height: number;
  density: number;
}
/**
 * A file is named by its SHA-256; `sources` says where it came from.
 */
export interface CustomizationInputs {
  locale?: string;
  timezone?: string;
  settings: Settings;
  apps: AppInput[];
  files: FileInput[];
  certificates: string[];
  armBridge?: string;
  run: string[];
}
/**
 * Values by table and name.
 */
export interface Settings {
  [k: string]: {
    [k: string]: string;
  };
}
export interface AppInput {
  apks: string[];
  grant: boolean;
}
export interface FileInput {
  content: string;
  to: string;
  mode: string;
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
/**
 * The distribution in an OCI image or on a VM.
 */
export interface BaseSystem {
  image: string;
  /**
   * Its image id, if no registry has it.
   */
  digest?: string;
  /**
   * Versions by name.
   */
  packages: {
    [k: string]: string;
  };
}
export interface StageTime {
  stage: string;
  key: string;
  seconds: number;
}
/**
 * Read from the device at first boot.
 */
export interface AndroidFacts {
  release: string;
  api: number;
  fingerprint: string;
  abis: string[];
  packages?: string[];
  engine: string;
}
export interface InstalledApp {
  package: string;
  versionCode: number;
  /**
   * The base and its splits, counted.
   */
  apks: number;
}
export interface Verification {
  image: string;
  passed: boolean;
  seconds: number;
  checks: CheckResult[];
}
export interface CheckResult {
  name: string;
  status: "passed" | "failed" | "skipped";
  detail: string;
  seconds: number;
}
