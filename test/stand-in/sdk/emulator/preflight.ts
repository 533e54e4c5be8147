import * as fs from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Avd, iniSize } from "./avd.ts";
import { fatal, log, major, probeKvm, readIni } from "./host.ts";
import type { Options } from "./options.ts";

const [MIB, GIB] = [2 ** 20, 2 ** 30];
const LOCK_TIMEOUT_MS = 2000;
const GPU_MODES = [
  "auto",
  "host",
  "guest",
  "off",
  "swiftshader_indirect",
  "swangle_indirect",
].concat(major >= 37 ? ["software", "swiftshader", "swangle", "lavapipe"] : ["angle_indirect"]);

function freeBytes(folder: string): number {
  const { bavail, bsize } = fs.statfsSync(folder);
  return bavail * bsize;
}

/** main-common.c, emugl_config.cpp and android/emu/check. */
export function checkHost(avd: Avd, options: Options): void {
  const [status, message] = probeKvm();
  if (options.get("accel") === "off" || options.has("no-accel")) {
    log("WARNING", "x86_64 emulation may not work without hardware acceleration!");
  } else if (status !== 0) {
    fatal(
      `x86_64 emulation currently requires hardware acceleration!\nCPU acceleration status: ${message}`,
    );
  }
  const gpu = avd.hardware["hw.gpu.mode"] ?? "";
  if (!GPU_MODES.includes(gpu))
    fatal(`Invalid GPU mode '${gpu}', use one of: host swiftshader_indirect.`);
  const cores = availableParallelism();
  if (cores < 2) {
    fatal(
      `AVD '${avd.name}' requires 2 CPU cores to run. Only ${cores} cores are available.`,
      "FATAL",
    );
  }
  if (freeBytes(avd.folder) < 2 * GIB) {
    fatal(`Your device does not have enough disk space to run avd: \`${avd.name}\`.`, "FATAL");
  }
}

function lives(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** filelock.cpp: a lock is stale only if no process has its id, whichever program that is. */
export async function lockAvd(avd: Avd): Promise<void> {
  const lock = join(avd.folder, "hardware-qemu.ini.lock");
  const held = () => fs.existsSync(lock) && lives(parseInt(fs.readFileSync(lock, "utf8")));
  if (held()) await sleep(LOCK_TIMEOUT_MS);
  if (held()) {
    log("ERROR", "Running multiple emulators with the same AVD ");
    log("ERROR", "is an experimental feature.");
    fatal("Please use -read-only flag to enable this feature.");
  }
  fs.writeFileSync(lock, `${process.pid}\0`);
  fs.writeFileSync(join(avd.folder, "multiinstance.lock"), "");
  process.on("exit", () => fs.rmSync(lock, { force: true }));
}

/** The first start, in android-qemu2-glue/main.cpp. */
function createUserdata(avd: Avd): void {
  const key = "disk.dataPartition.size";
  if (avd.api >= 24 && iniSize(avd.hardware[key]) < 6 * GIB) {
    const config = join(avd.folder, "config.ini");
    avd.hardware[key] = String(6 * GIB);
    writeIni(config, { ...readIni(config), [key]: avd.hardware[key] });
  }
  const needed = (1.2 * iniSize(avd.hardware[key])) / MIB;
  const available = freeBytes(avd.folder) / MIB;
  if (needed > available) {
    const amounts = `Available: ${available.toFixed(6)} MB at ${avd.folder}, need ${needed.toFixed(6)} MB.`;
    fatal(`Not enough space to create userdata partition. ${amounts}`);
  }
  fs.writeFileSync(
    join(avd.folder, "userdata-qemu.img"),
    "The stand-in's data is in the .qcow2 file.\n",
  );
}

function writeIni(file: string, values: Record<string, string>): void {
  fs.writeFileSync(
    file,
    Object.entries(values)
      .map(([key, value]) => `${key} = ${value}\n`)
      .join(""),
  );
}

export function prepareDisks(avd: Avd, options: Options): void {
  const file = (name: string) => join(avd.folder, name);
  const remove = (...names: string[]) =>
    names.forEach((name) => fs.rmSync(file(name), { force: true }));
  if (options.has("wipe-data"))
    remove("userdata-qemu.img", "version_num.cache", "emulator-user.ini");
  if (!fs.existsSync(file("userdata-qemu.img"))) {
    createUserdata(avd);
    remove("userdata-qemu.img.qcow2");
  }
  // drive-share.cpp starts the overlays afresh, without a word, unless the image's build is on record.
  const build = readIni(join(avd.systemFolder, "build.prop"))["ro.build.version.incremental"];
  const cache = file("version_num.cache");
  if (!fs.existsSync(cache) || fs.readFileSync(cache, "utf8").trim() !== build) {
    remove("userdata-qemu.img.qcow2", "system.img.qcow2");
    fs.writeFileSync(cache, `${build}\n`);
  }
  if (options.has("read-only")) return;
  remove("bootcompleted.ini");
  writeIni(file("hardware-qemu.ini"), avd.hardware);
}
