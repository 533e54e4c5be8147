import { readFile } from "node:fs/promises";
import { DroidkilnError } from "../../schemas/errors.ts";
import { formatBytes, MIB } from "../../schemas/sizes.ts";
import { kvmObstacle, qemuVersion } from "../engines/qemu/host.ts";
import { usableMemoryBytes } from "../host/memory.ts";
import { run } from "../host/run.ts";

async function nestingObstacle(): Promise<string | undefined> {
  const switches = ["kvm_intel", "kvm_amd"].map((module) =>
    readFile(`/sys/module/${module}/parameters/nested`, "utf8").catch(() => ""),
  );
  const nests = (await Promise.all(switches)).some((value) => /^[Y1]/.test(value));
  return (await kvmObstacle()) ?? (nests ? undefined : "KVM's `nested` parameter is off");
}

/** Refuses a VM that this machine cannot run. */
export async function checkHost(needs: { kvm: boolean; memoryMib: number }): Promise<void> {
  await Promise.all([qemuVersion(), run("qemu-img", ["--version"])]);
  const obstacle = needs.kvm ? await nestingObstacle() : undefined;
  if (obstacle) {
    throw new DroidkilnError(
      "CANNOT_NEST",
      `A VM on this machine cannot run the emulator: ${obstacle}.`,
      "Build on an x86-64 host with nested KVM (`options kvm_intel nested=1`, or kvm_amd), or with another provider.",
    );
  }
  if (needs.memoryMib * MIB <= usableMemoryBytes()) return;
  throw new DroidkilnError(
    "MEMORY_TOO_SMALL",
    `The VM needs ${formatBytes(needs.memoryMib * MIB)} of memory, and this machine has ${formatBytes(usableMemoryBytes())}.`,
    "Lower the spec's `memory`, or build on a larger machine.",
  );
}
