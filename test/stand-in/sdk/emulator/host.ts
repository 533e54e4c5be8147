import { accessSync, closeSync, constants, existsSync, openSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

/** This code runs as lib/emulator.cjs in the unpacked archive. */
export const emulatorFolder = dirname(dirname(process.argv[1] ?? ""));
export const emulatorHome = process.env.ANDROID_EMULATOR_HOME || join(homedir(), ".android");

export function log(level: "INFO" | "WARNING" | "ERROR" | "FATAL", message: string): void {
  const stream = level === "INFO" ? process.stdout : process.stderr;
  stream.write(`${level.padEnd(8)}| ${message}\n`);
}

export function fatal(message: string, level: "ERROR" | "FATAL" = "ERROR"): never {
  log(level, message);
  process.exit(1);
}

/** envSubst in IniFile.cpp. */
const expand = (value: string) =>
  value.replace(/%([^%]*)%/g, (_, name: string) => (name ? (process.env[name] ?? "") : "%"));

/** A missing file has no keys. */
export function readIni(file: string): Record<string, string> {
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  const lines = [...text.matchAll(/^[ \t]*([^#;=\s][^=\n]*)=(.*)$/gm)];
  return Object.fromEntries(
    lines.map(([, key = "", value = ""]) => [key.trim(), expand(value.trim())]),
  );
}

const source = readIni(join(emulatorFolder, "source.properties"));
export const version = `${source["Pkg.Revision"]}.0`;
export const major = parseInt(version);
export const buildId = source["Pkg.BuildId"] ?? "";

/** ProbeKVM in CpuAccelerator.cpp, with its status codes, short of asking the device anything. */
export function probeKvm(): [status: number, message: string] {
  const device = process.env.ANDROID_EMULATOR_KVM_DEVICE ?? "/dev/kvm";
  if (!existsSync(device)) {
    return [8, `${device} is not found: VT disabled in BIOS or KVM kernel module not loaded`];
  }
  try {
    accessSync(device, constants.R_OK);
  } catch {
    return [11, `This user doesn't have permissions to use KVM (${device}).`];
  }
  try {
    closeSync(openSync(device, "r+"));
  } catch {
    return [12, `Could not open ${device} : Permission denied`];
  }
  return [0, "KVM (version 12) is installed and usable."];
}
