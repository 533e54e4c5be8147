import { readFile } from "node:fs/promises";
import { totalmem } from "node:os";
import { join } from "node:path";
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Machine } from "../../../schemas/generated/machine.ts";
import { formatBytes, MIB } from "../../../schemas/sizes.ts";
import type { Guest } from "../../android/guest.ts";
import { Child, lastLinesOf } from "../../host/child.ts";
import { requireSpace } from "../../host/free-space.ts";
import type { EngineProcess, LaunchOptions } from "../engine.ts";
import { engineExited } from "../errors.ts";
import { machineFiles } from "../machine-files.ts";
import { QEMU, qemuArguments, SERIAL_LOG } from "./command-line.ts";
import { dataLayers, qemuFiles } from "./disks.ts";
import { describeHost } from "./host.ts";
import { Qmp } from "./qmp.ts";

const SPACE_FOR_A_BOOT = 1024 * MIB;
/** The firmware may answer one restart with a second reset. */
const SAME_RESTART_MS = 4000;

function requireMemory({ memoryMib }: Machine): void {
  if (memoryMib * MIB < totalmem()) return;
  throw new DroidkilnError(
    "MEMORY_TOO_SMALL",
    `The device needs ${formatBytes(memoryMib * MIB)} of memory, and this host has ${formatBytes(totalmem())}.`,
    "Lower `memory` in the spec, or use a larger host.",
  );
}

async function forwardedAdbPort(qmp: Qmp): Promise<number> {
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

export async function launchQemu(
  machine: Machine,
  folder: string,
  { vncSocket, report }: LaunchOptions,
): Promise<EngineProcess> {
  requireMemory(machine);
  await requireSpace(folder, SPACE_FOR_A_BOOT, "A boot");
  const host = await describeHost(join(folder, qemuFiles.kernel), report);
  const args = qemuArguments(machine, await dataLayers(folder), host, vncSocket);
  const logFile = join(folder, machineFiles.logs, "engine.log");
  const child = new Child(QEMU, args, { cwd: folder, logFile, ownsStdout: true });
  const qmp = new Qmp(child);
  allowOneRestart(qmp, report);
  const description = `QEMU ${host.version}`;
  const adbPort = await forwardedAdbPort(qmp).catch(async (error: unknown) => {
    if (!child.running) throw engineExited(description, await child.exited, child.lastLines());
    child.process.kill("SIGKILL");
    throw error;
  });
  return {
    child,
    description,
    adbPort,
    acceleration: host.kvm ? "kvm" : "tcg",
    async lastLines() {
      const serial = await readFile(join(folder, SERIAL_LOG), "utf8").catch(() => "");
      // A panic's reason comes before its long call trace.
      const panic = /Kernel panic.*/.exec(serial)?.[0];
      return [panic, lastLinesOf(serial), child.lastLines()].filter(Boolean).join("\n");
    },
    async afterBoot(guest) {
      await requireDataDisk(guest);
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
