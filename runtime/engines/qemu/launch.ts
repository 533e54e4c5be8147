import { constants, existsSync } from "node:fs";
import { access, mkdir, readFile, realpath, rename } from "node:fs/promises";
import { join } from "node:path";
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Machine } from "../../../schemas/generated/machine.ts";
import { keyOf } from "../../../schemas/hash.ts";
import { formatBytes, MIB } from "../../../schemas/sizes.ts";
import type { Guest } from "../../android/guest.ts";
import { Child, lastLinesOf } from "../../host/child.ts";
import { remove } from "../../host/files.ts";
import { requireSpace } from "../../host/free-space.ts";
import { usableMemoryBytes } from "../../host/memory.ts";
import { copyWritable } from "../copy.ts";
import type { EngineProcess, LaunchOptions } from "../engine.ts";
import { engineEnvironment } from "../environment.ts";
import { engineExited } from "../errors.ts";
import { hostCpu } from "../host-cpu.ts";
import { machineFiles } from "../machine-files.ts";
import { requireFit, type Fit } from "../warm-state.ts";
import {
  EMULATED_CPU,
  MACHINE_TYPE,
  opensRamReadOnly,
  QEMU,
  qemuArguments,
  ramFileArguments,
  SERIAL_LOG,
  type QemuHost,
} from "./command-line.ts";
import { addDataLayer, dataLayers, qemuFiles } from "./disks.ts";
import { describeHost } from "./host.ts";
import { freezeDisk, loadState, loadStateForOne, saveState } from "./migration.ts";
import { Qmp } from "./qmp.ts";

const SPACE_FOR_A_BOOT = 1024 * MIB;
/** The firmware may answer one restart with a second reset. */
const SAME_RESTART_MS = 4000;

function requireMemory({ memoryMib }: Machine): void {
  if (memoryMib * MIB < usableMemoryBytes()) return;
  throw new DroidkilnError(
    "MEMORY_TOO_SMALL",
    `The device needs ${formatBytes(memoryMib * MIB)} of memory, and this host or container has ${formatBytes(usableMemoryBytes())}.`,
    "Lower `memory` in the spec, raise the container's limit, or use a larger host.",
  );
}

export async function forwardedAdbPort(qmp: Qmp): Promise<number> {
  await qmp.execute("qmp_capabilities");
  const table = String(
    await qmp.execute("human-monitor-command", { "command-line": "info usernet" }),
  );
  const port = /HOST_FORWARD\]\s+\d+\s+127\.0\.0\.1\s+(\d+)\s+\S+\s+5555\b/.exec(table)?.[1];
  if (!port) throw new Error(`QEMU forwards no port to adbd: ${table}`);
  return Number(port);
}

/**
 * With several emulated CPUs, a kernel now and then panics while it patches its own code. It then
 * restarts, and gets one more try. A second restart ends QEMU, so that a broken guest never loops.
 */
function allowOneRestart(qmp: Qmp, report: (line: string) => void): void {
  let firstAt: number | undefined;
  qmp.onReset = () => {
    if (firstAt === undefined) report("the guest restarted while it booted, and gets one more try");
    firstAt ??= performance.now();
    if (performance.now() - firstAt > SAME_RESTART_MS) qmp.execute("quit").catch(() => undefined);
  };
}

/** The initrd says nothing when it cannot mount the disk, and everything would be lost at power-off. */
async function requireDataDisk(guest: Guest): Promise<void> {
  if (/^\S*\/vdb \/data /m.test(await guest.run(["cat", "/proc/mounts"]))) return;
  throw new DroidkilnError(
    "DATA_DISK_MISSING",
    "Android booted without its data disk, so nothing would be kept.",
    "The ISO's kernel must support virtio-blk and ext4, and `qemu.kernel` must not set DATA.",
  );
}

async function fitOf(machine: Machine, host: QemuHost): Promise<Fit> {
  // What is left of the command line once the host and the disks are taken out.
  const hardware = qemuArguments(machine, [], { ...host, kvm: true });
  return {
    "engine build": `QEMU ${host.build ?? host.version}`,
    "machine type": MACHINE_TYPE,
    CPU: host.kvm ? await hostCpu() : `an emulated ${EMULATED_CPU}`,
    configuration: keyOf(hardware),
  };
}

/** An image that we may only read costs an old QEMU a copy of its RAM file. */
async function ensureWritable(file: string): Promise<void> {
  if (
    await access(file, constants.W_OK).then(
      () => true,
      () => false,
    )
  )
    return;
  const original = await realpath(file);
  await remove(file);
  await copyWritable([original], file);
}

/** Prepares the RAM file, if this launch has one, and says how it is mapped. */
async function ramMapping(
  machine: Machine,
  folder: string,
  host: QemuHost,
  { restore, savesFor }: LaunchOptions,
): Promise<"shared" | "private" | undefined> {
  const file = join(folder, qemuFiles.ram);
  if (savesFor === "clones") {
    await requireSpace(folder, machine.memoryMib * MIB + SPACE_FOR_A_BOOT, "Warm state");
    await mkdir(join(folder, machineFiles.warm), { recursive: true });
    return "shared";
  }
  if (!restore || !existsSync(file)) return undefined;
  if (!opensRamReadOnly(host)) await ensureWritable(file);
  return "private";
}

export async function launchQemu(
  machine: Machine,
  folder: string,
  options: LaunchOptions,
): Promise<EngineProcess> {
  const { vncSocket, restore, report } = options;
  requireMemory(machine);
  await requireSpace(folder, SPACE_FOR_A_BOOT, "A boot");
  const host = await describeHost(join(folder, qemuFiles.kernel), report);
  const fit = await fitOf(machine, host);
  if (restore) requireFit(restore, fit);
  const layers = await dataLayers(folder);
  const mapping = await ramMapping(machine, folder, host, options);
  const args = [
    ...qemuArguments(machine, layers, host, vncSocket),
    ...(mapping ? ramFileArguments(machine, host, mapping) : []),
    ...(restore ? ["-incoming", "defer"] : []),
  ];
  const logFile = join(folder, machineFiles.logs, "engine.log");
  const child = new Child(QEMU, args, {
    cwd: folder,
    env: engineEnvironment(),
    logFile,
    ownsStdout: true,
  });
  const qmp = new Qmp(child);
  // A guest that restarts from spoilt memory would boot, and pass for a restored one.
  if (restore) qmp.onReset = () => child.process.kill("SIGKILL");
  else allowOneRestart(qmp, report);
  const description = `QEMU ${host.version}`;
  const adbPort = await forwardedAdbPort(qmp).catch(async (error: unknown) => {
    if (!child.running) throw engineExited(description, await child.exited, child.lastLines());
    child.process.kill("SIGKILL");
    throw error;
  });
  // A restored guest had it when it was saved. A later boot in this process is checked again.
  let hasDataDisk = restore !== undefined;
  return {
    child,
    description,
    adbPort,
    acceleration: host.kvm ? "kvm" : "tcg",
    fit,
    restore: () => loadState(qmp, mapping === "private"),
    restoreForOne: (connect) => loadStateForOne(qmp, mapping === "private", adbPort, connect),
    async save() {
      if (options.savesFor === "the next stage")
        await freezeDisk(qmp, await addDataLayer(folder, machine.diskMib));
      await saveState(qmp, folder, mapping === "shared");
      if (mapping === "shared")
        await rename(join(folder, layers.at(-1) ?? ""), join(folder, qemuFiles.warmLayer));
    },
    async proceed() {
      await qmp.execute("cont");
    },
    async lastLines() {
      const serial = await readFile(join(folder, SERIAL_LOG), "utf8").catch(() => "");
      // A panic's reason comes before its long call trace.
      const panic = /Kernel panic.*/.exec(serial)?.[0];
      return [panic, lastLinesOf(serial), child.lastLines()].filter(Boolean).join("\n");
    },
    async afterBoot(guest) {
      if (!hasDataDisk) await requireDataDisk(guest);
      hasDataDisk = false;
      qmp.onReset = undefined;
    },
    async screenshot(filename) {
      await qmp.execute("screendump", { filename, format: "png" });
    },
    // Android takes the ACPI power button for a key press, so only the guest can power itself off.
    async powerOff(guest) {
      await guest.run(["reboot", "-p"]);
    },
    async quit() {
      await qmp.execute("quit");
    },
    finish: () => Promise.resolve(qmp.shutdownReason === "guest-shutdown"),
  };
}
