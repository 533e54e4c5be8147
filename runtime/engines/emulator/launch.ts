import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Machine } from "../../../schemas/generated/machine.ts";
import { formatBytes, MIB } from "../../../schemas/sizes.ts";
import { Child } from "../../host/child.ts";
import { type FileLock, tryLock } from "../../host/file-lock.ts";
import { requireEmulatorHost } from "../../provision/sdk/emulator-host.ts";
import type { LaunchOptions } from "../engine.ts";
import { engineStillRunning } from "../errors.ts";
import { machineFiles } from "../machine-files.ts";
import { requireFit } from "../warm-state.ts";
import { clearBootFiles, discoveryFile, prepareBoot } from "./boot-folder.ts";
import { emulatorArguments } from "./command-line.ts";
import { usesKvm } from "../../../schemas/emulator-flags.ts";
import { effectiveHardware, type Hardware } from "../../../schemas/footprint.ts";
import { emulatorFiles, emulatorVersion, systemImage } from "./files.ts";
import { openFileLimit, requireDisk, requireHostSize, requireKvm } from "./host.ts";
import { type Ports, reservePorts } from "./ports.ts";
import { EmulatorProcess } from "./process.ts";
import { endLeftovers, requireNoProcess } from "./processes.ts";
import { fitOf, prepareReadOnly } from "./quick-boot.ts";

export async function lockMachine(folder: string): Promise<FileLock> {
  const lock = await tryLock(join(folder, emulatorFiles.inUse));
  if (!lock) throw engineStillRunning(`a droidkiln process runs ${folder}.`);
  return lock;
}

function describeHardware({ memoryMib, cores, diskMib }: Hardware): string {
  return `${formatBytes(memoryMib * MIB)} of memory, ${cores} cores and a ${formatBytes(diskMib * MIB)} disk`;
}

export async function launchEmulator(
  machine: Machine,
  machineFolder: string,
  options: LaunchOptions,
): Promise<EmulatorProcess> {
  requireEmulatorHost(process.arch);
  const folder = resolve(machineFolder);
  const [version, image] = await Promise.all([
    emulatorVersion(folder),
    systemImage(machine, folder),
  ]);
  const hardware = effectiveHardware(machine);
  if (describeHardware(hardware) !== describeHardware(machine)) {
    options.report(`the emulator's limits make it ${describeHardware(hardware)}`);
  }
  requireHostSize(hardware);
  await requireDisk(folder, hardware);
  const fit = await fitOf(machine, version);
  if (options.restore) requireFit(options.restore, fit);
  const readOnly = existsSync(join(folder, emulatorFiles.disposable));
  // It saves only as it exits, after which it could not be powered off.
  const saves = !readOnly && ["itself", "clones"].includes(options.savesFor ?? "");
  const quickBoot = { loads: options.restore !== undefined, saves, readOnly };

  const lock = await lockMachine(folder);
  let ports: Ports | undefined;
  const sweep = async (): Promise<void> => {
    await endLeftovers(folder);
    await requireNoProcess(folder);
    await clearBootFiles(folder);
  };
  const cleanUp = (): Promise<void> =>
    sweep().finally(() => {
      ports?.release();
      return lock.release();
    });

  let emulator: EmulatorProcess;
  try {
    await sweep();
    if (readOnly) await prepareReadOnly(folder);
    ports = await reservePorts();
    const env = await prepareBoot(folder, image.api, options);
    env.ANDROID_ADB_SERVER_PORT = String(ports.guard);
    if (usesKvm(machine)) await requireKvm(folder, env);
    const command = [
      `--nofile=${await openFileLimit()}`,
      join(folder, emulatorFiles.launcher),
      ...emulatorArguments(machine, {
        version,
        ports,
        hasWindow: options.xDisplay !== undefined,
        quickBoot,
      }),
    ];
    const logFile = join(folder, machineFiles.logs, "engine.log");
    const child = new Child("prlimit", command, { cwd: folder, env, logFile });
    const cleanedUp = child.exited.then(cleanUp);
    // `finish` reports a failure.
    cleanedUp.catch(() => undefined);
    const discovery = discoveryFile(folder, child.process.pid);
    emulator = new EmulatorProcess({
      machine,
      folder,
      fit,
      saves,
      version,
      child,
      ports,
      logFile,
      cleanedUp,
      discoveryFile: discovery,
    });
  } catch (error) {
    await cleanUp();
    throw error;
  }
  await emulator.waitForPorts();
  return emulator;
}
