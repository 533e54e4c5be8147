import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { namesIn, remove } from "../../host/files.ts";
import type { LaunchOptions } from "../engine.ts";
import { engineEnvironment } from "../environment.ts";
import { machineFiles } from "../machine-files.ts";
import { AVD_NAME, emulatorFiles } from "./files.ts";
import { formatIni } from "./ini.ts";
import { MARK_VARIABLE, markOf } from "./processes.ts";

/** Each of these is a dialog that would cover the screen until someone clicked it. */
const QT_SETTINGS = `[General]
showAdbWarning=false
showAvdArchWarning=false
showCompatibilityWarning_${AVD_NAME}=false
showGpuWarning=false
showNestedWarning=false

[set]
crashReportPreference=2
`;

/** The user's SDK, keys and desktop must not reach the emulator. */
const NOT_INHERITED =
  /^(ANDROID_(\w*HOME|PREFS_ROOT|PRODUCT_OUT|BUILD_TOP)$|ADB_|QT_|XDG_|WAYLAND_|DBUS_|DISPLAY$|XAUTHORITY$)/i;

/** Locks and files that name this boot's paths. The emulator writes them anew. */
export function isOfOneBoot(avdFile: string): boolean {
  return /\.lock$|^(hardware-qemu\.ini|emu-launch-params\.txt|bootcompleted\.ini|snapshot\.trace|read-snapshot\.txt|tmpAdbCmds)$/.test(
    avdFile,
  );
}

/** Only for a machine that nothing runs. A lock's process id proves nothing, as containers reuse them. */
export async function clearBootFiles(folder: string): Promise<void> {
  const avd = join(folder, emulatorFiles.avd);
  for (const name of await namesIn(avd)) if (isOfOneBoot(name)) await remove(join(avd, name));
  await remove(join(folder, emulatorFiles.boot));
}

export function discoveryFile(folder: string, pid: number | undefined): string {
  return join(folder, emulatorFiles.boot, `avd/running/pid_${String(pid)}.ini`);
}

/** Makes the emulator a home of its own in the absolute `folder`, and returns its environment. */
export async function prepareBoot(
  folder: string,
  api: number,
  { xDisplay }: LaunchOptions,
): Promise<NodeJS.ProcessEnv> {
  const home = join(folder, emulatorFiles.boot);
  const avd = join(folder, emulatorFiles.avd);
  const android = join(home, ".android");
  const files = {
    [join(android, "avd", `${AVD_NAME}.ini`)]: formatIni({
      "avd.ini.encoding": "UTF-8",
      path: avd,
      target: `android-${api}`,
    }),
    [join(home, ".config/Android Open Source Project/Emulator.conf")]: QT_SETTINGS,
    [join(avd, "emulator-user.ini")]: formatIni({
      "window.x": 0,
      "window.y": 0,
      "window.scale": "1.0",
    }),
  };
  await mkdir(join(home, "tmp"), { recursive: true, mode: 0o700 });
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
  }
  for (const key of [machineFiles.adbKey, machineFiles.adbPublicKey]) {
    await copyFile(join(folder, key), join(android, key));
  }
  const inherited = Object.entries(engineEnvironment()).filter(
    ([name]) => !NOT_INHERITED.test(name),
  );
  return {
    ...Object.fromEntries(inherited),
    HOME: home,
    XDG_RUNTIME_DIR: home,
    ANDROID_TMP: join(home, "tmp"),
    ANDROID_HOME: join(folder, emulatorFiles.sdk),
    ANDROID_SDK_ROOT: join(folder, emulatorFiles.sdk),
    ANDROID_EMULATOR_HOME: android,
    ANDROID_AVD_HOME: join(android, "avd"),
    DISPLAY: xDisplay?.name,
    XAUTHORITY: xDisplay?.authorityFile,
    [MARK_VARIABLE]: await markOf(folder),
  };
}
