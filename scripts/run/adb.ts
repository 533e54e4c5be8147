import { delimiter, join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import { findProgram } from "../setup/find-program.ts";

/** Returns adb's path. Gradle and Appium use the SDK's, so its folder is added to PATH. */
export function requireAdb(): string {
  const { ANDROID_HOME, ANDROID_SDK_ROOT, PATH = "" } = process.env;
  const sdk = ANDROID_HOME || ANDROID_SDK_ROOT;
  if (sdk) process.env.PATH = [PATH, join(sdk, "platform-tools")].join(delimiter);
  const adb = findProgram("adb");
  if (adb) return adb;
  const hint = "Install Android's platform-tools, or the package `adb`.";
  throw new DroidkilnError("PROGRAM_MISSING", "adb is neither on PATH nor in ANDROID_HOME.", hint);
}
