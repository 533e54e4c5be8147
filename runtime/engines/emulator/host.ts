import { constants } from "node:fs";
import { access, readFile, stat } from "node:fs/promises";
import { cpus } from "node:os";
import { join } from "node:path";
import { DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import { formatBytes, MIB } from "../../../schemas/sizes.ts";
import { namesIn } from "../../host/files.ts";
import { requireSpace } from "../../host/free-space.ts";
import { usableMemoryBytes } from "../../host/memory.ts";
import { run } from "../../host/run.ts";
import type { Hardware } from "../../../schemas/footprint.ts";
import { emulatorFiles } from "./files.ts";

const MEMORY_OVERHEAD_MIB = 1024;
const SPACE_FOR_A_BOOT = 2048 * MIB;
const MOST_OPEN_FILES = 1_048_576;

/** Names another node than /dev/kvm. The emulator reads it too. */
const KVM_VARIABLE = "ANDROID_EMULATOR_KVM_DEVICE";

const NO_KVM_ALTERNATIVE = "`system: android-x86-9` runs without KVM.";

/** What to do about a KVM that the emulator cannot use. */
async function kvmRemedy(): Promise<string> {
  const device = process.env[KVM_VARIABLE] ?? "/dev/kvm";
  const node = await stat(device).catch(() => undefined);
  if (!node) {
    return `${device} is missing. In a container add \`--device /dev/kvm\`; in a VM turn on nested virtualization; on bare metal enable VT-x or AMD-V and load the kvm module. ${NO_KVM_ALTERNATIVE}`;
  }
  return access(device, constants.R_OK | constants.W_OK).then(
    () =>
      `Stop any other hypervisor. A container needs \`--device /dev/kvm\`, not a mount. ${NO_KVM_ALTERNATIVE}`,
    () =>
      `This user may not open ${device}, whose group is ${node.gid}. Run \`sudo usermod -aG ${node.gid} $USER\` and log in again, or give a container \`--group-add ${node.gid}\`.`,
  );
}

export async function requireKvm(folder: string, env: NodeJS.ProcessEnv): Promise<void> {
  try {
    await run(join(folder, emulatorFiles.launcher), ["-accel-check"], { env });
  } catch (error) {
    // The answer is "accel:", a status, the reason and "accel", each on a line.
    const output = messageOf(error);
    const reason = /accel:\n\d+\n(.*)/.exec(output)?.[1] ?? output;
    if (output.includes("shared libraries")) {
      throw new DroidkilnError(
        "LIBRARY_MISSING",
        reason,
        "docs/emulator.md lists the packages that the emulator needs.",
      );
    }
    throw new DroidkilnError(
      "KVM_UNAVAILABLE",
      `The emulator cannot use KVM: ${reason}`,
      await kvmRemedy(),
    );
  }
}

export interface HostSize {
  cores: number;
  memoryBytes: number;
}

function hostSize(): HostSize {
  return {
    cores: cpus().length,
    memoryBytes: usableMemoryBytes(),
  };
}

export function requireHostSize({ memoryMib }: Hardware, host = hostSize()): void {
  if (host.cores < 2) {
    const message = `The emulator needs 2 cores, and this host has ${host.cores}.`;
    throw new DroidkilnError("TOO_FEW_CORES", message, "Use a larger host.");
  }
  const needed = (memoryMib + MEMORY_OVERHEAD_MIB) * MIB;
  if (needed <= host.memoryBytes) return;
  throw new DroidkilnError(
    "MEMORY_TOO_SMALL",
    `The emulator needs ${formatBytes(needed)} of memory, ${formatBytes(memoryMib * MIB)} of it for Android, and this host or container has ${formatBytes(host.memoryBytes)}.`,
    "Lower `memory` in the spec, raise the container's limit, or use a larger host.",
  );
}

/** The emulator's own rules, checked first so that the error can name the fix. */
export async function requireDisk(folder: string, { diskMib }: Hardware): Promise<void> {
  if ((await namesIn(join(folder, emulatorFiles.avd))).includes("userdata-qemu.img")) {
    return requireSpace(folder, SPACE_FOR_A_BOOT, "A boot");
  }
  const purpose = `The first boot of a ${formatBytes(diskMib * MIB)} \`disk\``;
  return requireSpace(folder, 1.2 * diskMib * MIB, purpose);
}

/** Some container runtimes allow 2^30 files, and the emulator then hangs closing each in turn. */
export async function openFileLimit(): Promise<number> {
  const hardLimit = /^Max open files\s+\S+\s+(\d+)/m.exec(
    await readFile("/proc/self/limits", "utf8"),
  );
  return Math.min(Number(hardLimit?.[1] ?? Infinity), MOST_OPEN_FILES);
}
