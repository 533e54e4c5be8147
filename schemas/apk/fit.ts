// Whether an app can run on a system. It refuses only what is sure to fail. Codes are Android's own.
import { DroidkilnError } from "../errors.ts";
import type { ApkNeeds } from "../generated/lock.ts";
import type { SystemTraits } from "../generated/machine.ts";

export interface Platform {
  name: string;
  /** Each is absent where only a boot can tell. */
  api?: number;
  abis?: string[];
}

export const installHints: Record<string, string> = {
  INSTALL_FAILED_NO_MATCHING_ABIS:
    "The APK has native code for another CPU only. Use an x86_64 or universal build, or a google_apis system from android-30 on, which translates ARM.",
  INSTALL_FAILED_OLDER_SDK: "The app needs a newer Android. Choose a newer `system`.",
  INSTALL_FAILED_DEPRECATED_SDK_VERSION:
    "The app targets an Android that is too old. Raise its targetSdk, or choose an older `system`.",
  INSTALL_FAILED_VERSION_DOWNGRADE: "The system already has a newer version of this app.",
  INSTALL_FAILED_MISSING_SPLIT: "Give the base APK and all its splits together.",
  INSTALL_FAILED_INSUFFICIENT_STORAGE: "Raise `disk` in the spec.",
  INSTALL_PARSE_FAILED_NO_CERTIFICATES: "Sign the APK with apksigner.",
  INSTALL_PARSE_FAILED_RESOURCES_ARSC_COMPRESSED:
    "Store resources.arsc without compression, run zipalign, and sign it again.",
};

const ANDROID_11 = 30;

/** PackageManagerService.MIN_INSTALLABLE_TARGET_SDK. */
function oldestTarget(api: number): number {
  return api >= 35 ? 24 : api === 34 ? 23 : 0;
}

/** What is known of a system's CPUs before it has booted. `listed` is what it said once it had. */
export function platformOf(
  system: SystemTraits,
  hasArmBridge: boolean,
  listed?: string[],
): Platform {
  const { id: name, api } = system;
  const [, , tag, abi] = name.split(";");
  const intel = abi === "x86" ? ["x86"] : ["x86_64", "x86"];
  // Android-x86 lists ARM even with no bridge, and such an app then installs and crashes.
  if (name === "android-x86-9")
    return { name, api, abis: hasArmBridge ? [...intel, "armeabi-v7a", "armeabi"] : intel };
  // Google's ARM translation is not part of the open-source images.
  return { name, api, abis: listed ?? (tag === "default" ? intel : undefined) };
}

/** The one base among an app's APKs. */
export function baseOf<T extends ApkNeeds>(apks: T[], label: string): T {
  const invalid = (message: string): Error =>
    new DroidkilnError(
      "APK_INVALID",
      message,
      "An app is one whole APK, or one base APK with its splits.",
    );
  const bases = apks.filter(({ split }) => !split);
  const [base] = bases;
  if (!base || bases.length > 1)
    throw invalid(`There are ${bases.length} base APKs among ${label}.`);
  if (apks.some((apk) => apk.package !== base.package))
    throw invalid(`${label} belong to different apps.`);
  return base;
}

/** Every reason why an app, given as its base and splits, cannot run there. */
export function obstaclesOf(apks: ApkNeeds[], label: string, platform: Platform): DroidkilnError[] {
  const { minSdk, targetSdk, needsSplits, packedResources } = baseOf(apks, label);
  const { name, api, abis: offered } = platform;
  const abis = [...new Set(apks.flatMap((apk) => apk.abis))];
  const isStrict = (api ?? 0) >= ANDROID_11 && targetSdk >= ANDROID_11;
  const isSignedWith = (scheme: ApkNeeds["signature"]): boolean =>
    apks.some(({ signature }) => signature === scheme);
  const findings: [code: string, applies: boolean, cause: string][] = [
    [
      "FAILED_OLDER_SDK",
      minSdk > (api ?? minSdk),
      `it needs API ${minSdk}, and that is API ${api ?? 0}`,
    ],
    [
      "FAILED_DEPRECATED_SDK_VERSION",
      targetSdk < oldestTarget(api ?? 0),
      `it targets API ${targetSdk}, and the least allowed is ${oldestTarget(api ?? 0)}`,
    ],
    [
      "FAILED_NO_MATCHING_ABIS",
      abis.length > 0 && offered?.every((abi) => !abis.includes(abi)) === true,
      `its code is for ${abis.join(", ")}, and that runs ${offered?.join(", ") ?? ""}`,
    ],
    [
      "FAILED_MISSING_SPLIT",
      needsSplits && apks.length === 1 && (api ?? 0) >= 29,
      "it comes without the splits that it needs",
    ],
    ["PARSE_FAILED_NO_CERTIFICATES", isSignedWith("none"), "it is not signed"],
    [
      "PARSE_FAILED_NO_CERTIFICATES",
      isStrict && isSignedWith("v1"),
      "it has only a version 1 signature",
    ],
    [
      "PARSE_FAILED_RESOURCES_ARSC_COMPRESSED",
      isStrict && packedResources,
      "its resources.arsc is compressed",
    ],
  ];
  return findings
    .filter(([, applies]) => applies)
    .map(([end, , cause]) => {
      const code = `INSTALL_${end}`;
      const message = `${label} cannot run on ${name}: ${cause}.`;
      return new DroidkilnError(code, message, installHints[code] ?? "");
    });
}

export function requireFit(apks: ApkNeeds[], label: string, platform: Platform): void {
  const [obstacle] = obstaclesOf(apks, label, platform);
  if (obstacle) throw obstacle;
}
