import { statSync } from "node:fs";
import { basename } from "node:path";
import { baseOf, installHints } from "../../schemas/apk/fit.ts";
import { inspectApk } from "../../schemas/apk/inspect.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { InstalledApp } from "../../schemas/generated/manifest.ts";
import type { AdbClient, ShellOptions } from "./adb-client.ts";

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

/** Causes that only a device in use can have. */
const deviceHints: Record<string, string> = {
  INSTALL_FAILED_VERSION_DOWNGRADE:
    "The device has a newer version of this app. Uninstall it, or install with `downgrade`.",
  INSTALL_FAILED_UPDATE_INCOMPATIBLE:
    "The installed app has another signature. Uninstall it first.",
  INSTALL_FAILED_USER_RESTRICTED:
    "Allow installing over USB in the developer options, and confirm on the screen.",
};

export function apksAt(paths: string[]): Apk[] {
  return paths.map((path) => ({ path, label: basename(path), size: statSync(path).size }));
}

export function readApp({ apks, grant }: Pick<AppFiles, "apks" | "grant">): AppFiles {
  const facts = apks.map(({ path, label }) => inspectApk(path, label));
  const base = baseOf(facts, apks.map(({ label }) => label).join(", "));
  return { package: base.package, versionCode: base.versionCode, apks, grant };
}

/** Reads each app's manifest. Of two entries for one package the later wins, as with `extends`. */
export function readApps(apps: Pick<AppFiles, "apks" | "grant">[]): AppFiles[] {
  const read = apps.map(readApp);
  return [...new Map(read.map((app) => [app.package, app])).values()];
}

/** Nothing if the package manager's answer is a success. */
export function installFailure(packageName: string, answer: string): DroidkilnError | undefined {
  if (/^Success/m.test(answer)) return undefined;
  const [, code = "INSTALL_FAILED"] = /Failure \[(INSTALL_[A-Z_]+)/.exec(answer) ?? [];
  const reason = /Failure \[(.*)\]/.exec(answer)?.[1] ?? answer;
  return new DroidkilnError(
    code,
    `${packageName} could not be installed: ${reason}`,
    deviceHints[code] ?? installHints[code] ?? "That is Android's own answer; logcat may say more.",
  );
}

/** One install session, whether the app has splits or not. */
export async function installApp(
  guest: AdbClient,
  app: AppFiles,
  { downgrade, signal }: { downgrade?: boolean; signal?: AbortSignal } = {},
): Promise<void> {
  const ask = async (words: string[], options?: ShellOptions): Promise<string> => {
    const answer = await guest
      .run(["cmd", "package", ...words], options)
      .catch((error: unknown) => {
        if (error instanceof DroidkilnError && error.code === "GUEST_COMMAND_FAILED")
          return error.message;
        throw error;
      });
    const failure = installFailure(app.package, answer);
    if (failure) throw failure;
    return answer;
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
