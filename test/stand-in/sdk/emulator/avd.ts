import { existsSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Size } from "../../android/system/machine.ts";
import { emulatorFolder, emulatorHome, fatal, log, major, readIni } from "./host.ts";
import type { Options } from "./options.ts";

/** hardware-properties.ini's defaults, which suit no phone of today. */
const DEFAULTS = {
  "disk.dataPartition.size": "0",
  "hw.cpu.arch": "arm",
  "hw.cpu.ncore": "2",
  "hw.dPad": "yes",
  "hw.gpu.enabled": "no",
  "hw.gpu.mode": "auto",
  "hw.keyboard": "no",
  "hw.lcd.density": "160",
  "hw.lcd.height": "640",
  "hw.lcd.width": "320",
  "hw.mainKeys": "yes",
  "hw.ramSize": "0",
  "hw.screen": "multi-touch",
};

const { env } = process;
const avdHome =
  env.ANDROID_AVD_HOME && existsSync(env.ANDROID_AVD_HOME)
    ? env.ANDROID_AVD_HOME
    : join(emulatorHome, "avd");

export const listAvds = (): string[] =>
  (existsSync(avdHome) ? readdirSync(avdHome) : []).flatMap(
    (file) => /^(.*)\.ini$/.exec(file)?.[1] ?? [],
  );

/** A size in an ini file: a number, then perhaps k, m or g, and nothing after that counts. */
export function iniSize(text = ""): number {
  const [, count = "0", unit = ""] = /^(\d+)([kmg]?)/i.exec(text) ?? [];
  return Number(count) * 1024 ** ["", "k", "m", "g"].indexOf(unit.toLowerCase());
}

/** ConfigDirs.cpp takes the first of these that has platform-tools. */
function findSystemFolder(relative: string): string {
  const roots = [env.ANDROID_HOME, env.ANDROID_SDK_ROOT, dirname(emulatorFolder)];
  const root = roots.find((path) => path && existsSync(join(path, "platform-tools")));
  if (!root) return fatal("Cannot find AVD system path. Please define ANDROID_SDK_ROOT", "FATAL");
  const folder = resolve(root, relative);
  if (["kernel-ranchu", "system.img"].every((file) => existsSync(join(folder, file))))
    return folder;
  return fatal(`Broken AVD system path. Check your ANDROID_SDK_ROOT value [${root}]!`, "FATAL");
}

/** Follows avd/info.c and main-common.c. */
export class Avd {
  readonly name: string;
  readonly folder: string;
  readonly systemFolder: string;
  readonly hardware: Record<string, string>;
  readonly api: number;

  constructor(options: Options) {
    this.name =
      options.get("avd") ??
      fatal("No AVD specified. Use '@foo' or '-avd foo' to launch a virtual device named 'foo'");
    if (!listAvds().includes(this.name)) {
      fatal(`Unknown AVD name [${this.name}], use -list-avds to see valid list.`);
    }
    const ini = readIni(join(avdHome, `${this.name}.ini`));
    const relative = ini["path.rel"] && join(emulatorHome, ini["path.rel"]);
    this.folder = relative && existsSync(relative) ? relative : (ini.path ?? "");
    // The level comes from here and not from the image, and version 35 cannot read "36.1".
    const target = major >= 37 ? /^android-(\d+)(\.\d+)?$/ : /^android-(\d+)$/;
    this.api = Number(target.exec(ini.target ?? "")?.[1] ?? 3);
    this.hardware = { ...DEFAULTS, ...readIni(join(this.folder, "config.ini")) };
    const arch = this.hardware["hw.cpu.arch"];
    if (arch !== "x86_64" && arch !== "x86") {
      fatal(
        `CPU Architecture '${arch}' is not supported by the QEMU2 emulator, (the classic engine is deprecated!)`,
        "FATAL",
      );
    }
    this.systemFolder = findSystemFolder(
      options.get("sysdir") ?? this.hardware["image.sysdir.1"] ?? "",
    );
    for (const [option, key] of Object.entries({
      cores: "hw.cpu.ncore",
      memory: "hw.ramSize",
      gpu: "hw.gpu.mode",
      screen: "hw.screen",
    })) {
      this.hardware[key] = options.get(option) ?? this.hardware[key] ?? "";
    }
    this.raiseMemory();
  }

  get display(): Size {
    return {
      width: Number(this.hardware["hw.lcd.width"]),
      height: Number(this.hardware["hw.lcd.height"]),
    };
  }

  get hasTouch(): boolean {
    return this.hardware["hw.screen"] !== "no-touch";
  }

  isOn(key: string): boolean {
    return /^(1|yes|true)$/i.test(this.hardware[key] ?? "");
  }

  private raiseMemory(): void {
    const { api, display, hardware } = this;
    const given = hardware["hw.ramSize"] ?? "";
    const asked = /^\d+$/.test(given) ? Number(given) : iniSize(given) / 2 ** 20;
    const large = api >= 33 && display.width * display.height >= 3e6;
    const forPhone = large ? 3072 : api >= 34 && major >= 37 ? 2560 : 2048;
    const least = api < 29 || hardware["tag.id"]?.endsWith("-tv") ? 1024 : forPhone;
    if (asked < least) log("INFO", `Increasing RAM size to ${least}MB`);
    hardware["hw.ramSize"] = String(Math.max(asked, least));
  }
}
