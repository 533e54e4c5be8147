import { join as joinWords } from "shlex";
import type { AdbClient } from "../../android/adb-client.ts";

export const SERVER_PACKAGE = "io.appium.uiautomator2.server";
export const TEST_PACKAGE = `${SERVER_PACKAGE}.test`;
export const OLDEST_API = 26;

/** Appium leaves the same packages behind, so only this file says that we may start them. */
const CONSENT_FILE = "/data/local/tmp/droidkiln-tree-server";

/** Who put the server there: an image's first boot, or the owner of the device. */
export type Installer = "image" | "setup";

export async function installTreeServer(
  guest: AdbClient,
  paths: string[],
  installer: Installer,
): Promise<void> {
  const { apksAt, installApp, readApp } = await import("../../android/apps.ts");
  for (const apk of apksAt(paths)) await installApp(guest, readApp({ apks: [apk], grant: false }));
  await recordConsent(guest, installer);
}

export async function recordConsent(guest: AdbClient, installer: Installer): Promise<void> {
  await guest.run(["sh", "-c", `echo ${installer} >${CONSENT_FILE} && chmod 644 ${CONSENT_FILE}`]);
}

export async function removeTreeServer(guest: AdbClient): Promise<void> {
  await guest.run(["rm", "-f", CONSENT_FILE]);
  for (const name of [TEST_PACKAGE, SERVER_PACKAGE])
    await guest.shell(joinWords(["pm", "uninstall", name]));
}

/** `dormant`: an image has it, but no root with which to keep it from apps, so it waits for `setup`. */
export async function readConsent(guest: AdbClient): Promise<Installer | "dormant" | undefined> {
  const { stdout } = await guest.shell(`cat ${CONSENT_FILE} && getprop ro.debuggable`);
  const [word, debuggable] = stdout.toString().split(/\s+/);
  if (word === "image") return debuggable === "1" ? word : "dormant";
  return word === "setup" ? word : undefined;
}

export function mayRun(consent: Installer | "dormant" | undefined): consent is Installer {
  return consent !== undefined && consent !== "dormant";
}
