import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import type { InstalledApp } from "../../schemas/generated/manifest.ts";
import type { AdbClient } from "./adb-client.ts";

interface Apk {
  path: string;
  label: string;
  size: number;
}

export interface AppFiles {
  package: string;
  versionCode: number;
  /** The base and its splits. */
  apks: Apk[];
  grant: boolean;
}

const COMMIT_TIMEOUT_MS = 5 * 60_000;

const installHints: Record<string, string> = {
  INSTALL_FAILED_NO_MATCHING_ABIS:
    "The APK has native code for another CPU only. Use a universal build, or one for the device's ABI (x86_64 in droidkiln's images; `droidkiln status` lists them).",
  INSTALL_FAILED_OLDER_SDK: "The app needs a newer Android. Choose a newer `system`.",
  INSTALL_FAILED_DEPRECATED_SDK_VERSION:
    "The app targets an Android that is too old. Raise its targetSdk, or choose an older `system`.",
  INSTALL_FAILED_VERSION_DOWNGRADE: "The device has a newer version of this app. Uninstall it, or install with `downgrade`.",
  INSTALL_FAILED_UPDATE_INCOMPATIBLE: "The installed app has another signature. Uninstall it first.",
  INSTALL_FAILED_USER_RESTRICTED: "Allow installing over USB in the developer options, and confirm on the screen.",
  INSTALL_FAILED_MISSING_SPLIT: "Give the base APK and all its splits (in a spec: `splits`).",
  INSTALL_FAILED_INSUFFICIENT_STORAGE: "Free some space on the device, or raise `disk` in the spec.",
  INSTALL_PARSE_FAILED_NO_CERTIFICATES: "Sign the APK.",
};

async function readApp({ apks, grant }: Pick<AppFiles, "apks" | "grant">): Promise<AppFiles> {
  const invalid = (message: string): DroidkilnError =>
    new DroidkilnError(
      "APK_INVALID",
      message,
      "An app is one whole APK, or one base APK with its splits.",
    );
  // Loaded late, because most commands never need it.
  const { default: ApkReader } = await import("@devicefarmer/adbkit-apkreader");
  const manifests = [];
  for (const { path, label } of apks) {
    try {
      manifests.push(await (await ApkReader.open(path)).readManifest());
    } catch (error) {
      throw invalid(`${label} is not a readable APK: ${messageOf(error)}`);
    }
  }
  const labels = apks.map(({ label }) => label).join(", ");
  const bases = manifests.filter(({ split }) => !split);
  const [base] = bases;
  if (!base?.package || bases.length > 1)
    throw invalid(`There are ${bases.length} base APKs among ${labels}.`);
  if (manifests.some((manifest) => manifest.package !== base.package))
    throw invalid(`${labels} belong to different apps.`);
  return { package: base.package, versionCode: base.versionCode ?? 0, apks, grant };
}

/** Reads each app's manifest. Of two entries for one package the later wins, as with `extends`. */
export async function readApps(apps: Pick<AppFiles, "apks" | "grant">[]): Promise<AppFiles[]> {
  const read = await Promise.all(apps.map(readApp));
  return [...new Map(read.map((app) => [app.package, app])).values()];
}

export function installFailure(packageName: string, answer: string): DroidkilnError {
  const [, code = "INSTALL_FAILED"] = /Failure \[(INSTALL_[A-Z_]+)/.exec(answer) ?? [];
  const reason = /Failure \[(.*)\]/.exec(answer)?.[1] ?? answer;
  return new DroidkilnError(
    code,
    `${packageName} could not be installed: ${reason}`,
    installHints[code] ?? "That is Android's own answer; logcat may say more.",
  );
}

/** One install session, whether the app has splits or not. */
export async function installApp(guest: AdbClient, app: AppFiles, { downgrade, signal }: { downgrade?: boolean; signal?: AbortSignal } = {}): Promise<void> {
  const ask = async (
    words: string[],
    options?: { stdinFile?: string; timeoutMs?: number },
  ): Promise<string> => {
    const answer = await guest
      .run(["cmd", "package", ...words], options)
      .catch((error: unknown) => {
        if (error instanceof DroidkilnError && error.code === "GUEST_COMMAND_FAILED")
          return error.message;
        throw error;
      });
    if (answer.startsWith("Success")) return answer;
    throw installFailure(app.package, answer);
  };
  // -t admits the test-only builds that Android Studio makes.
  const flags = ["-r", "-t", ...(app.grant ? ["-g"] : []), ...(downgrade ? ["-d"] : [])];
  const session = /\[(\d+)\]/.exec(await ask(["install-create", ...flags]))?.[1] ?? "";
  try {
    for (const [index, { path, size }] of app.apks.entries()) {
      await ask(["install-write", "-S", String(size), session, `${index}.apk`, "-"], {
        stdinFile: path,
      });
      signal?.throwIfAborted();
    }
  } catch (error) {
    // An open session keeps its files for days.
    await ask(["install-abandon", session]).catch(() => undefined);
    throw error;
  }
  await ask(["install-commit", session], { timeoutMs: COMMIT_TIMEOUT_MS });
}

/** Describes each app that is not on the device as it was installed. */
export async function differingApps(guest: AdbClient, apps: InstalledApp[]): Promise<string[]> {
  const listed = (await guest.run(["pm", "list", "packages", "--show-versioncode"])).split("\n");
  const differences: string[] = [];
  for (const { package: name, versionCode, apks } of apps) {
    if (!listed.includes(`package:${name} versionCode:${versionCode}`)) {
      differences.push(`${name} is not installed in version ${versionCode}`);
    } else if (apks > 1 && (await guest.run(["pm", "path", name])).split("\n").length !== apks) {
      differences.push(`${name} lacks some of its ${apks} APKs`);
    }
  }
  return differences;
}
