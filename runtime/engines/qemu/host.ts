import { constants } from "node:fs";
import { access, readFile } from "node:fs/promises";
import { join } from "node:path";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { homeFolder } from "../../../schemas/home.ts";
import { MIB } from "../../../schemas/sizes.ts";
import { writeJson } from "../../host/files.ts";
import { usableMemoryBytes } from "../../host/memory.ts";
import { run } from "../../host/run.ts";
import { isAtLeast, QEMU, type QemuHost } from "./command-line.ts";

const OLDEST_VERSION = "7.2";
const KVM_PROBE_TIMEOUT_MS = 20_000;

async function qemuRelease(): Promise<{ version: string; build: string }> {
  const [, build = "", version = "0"] =
    /version ((\d+(?:\.\d+)+).*)/.exec(await run(QEMU, ["--version"])) ?? [];
  if (isAtLeast({ version }, OLDEST_VERSION)) return { version, build };
  throw new DroidkilnError(
    "QEMU_TOO_OLD",
    `QEMU ${version} is installed.`,
    `Install QEMU ${OLDEST_VERSION} or newer.`,
  );
}

export async function qemuVersion(): Promise<string> {
  return (await qemuRelease()).version;
}

/** Why KVM cannot work here, as far as can be told without running a guest. */
export async function kvmObstacle(): Promise<string | undefined> {
  if (process.arch !== "x64") return `this is an ${process.arch} host and Android is x86`;
  const cpu = await readFile("/proc/cpuinfo", "utf8").catch(() => "");
  if (!/\b(vmx|svm)\b/.test(cpu)) return "the CPU shows neither vmx nor svm";
  return access("/dev/kvm", constants.R_OK | constants.W_OK).then(
    () => undefined,
    () => "/dev/kvm is missing, or this user is not in its group",
  );
}

/**
 * Some hosts accept `-accel kvm` and then never run a guest. With no disk, a kernel that runs soon
 * panics, which ends QEMU. A success holds until the host reboots.
 */
async function kvmBootsKernel(kernel: string): Promise<boolean> {
  const memo = join(homeFolder(), "kvm-works.json");
  const bootId = (await readFile("/proc/sys/kernel/random/boot_id", "utf8")).trim();
  if ((await readFile(memo, "utf8").catch(() => "")).includes(bootId)) return true;
  const machine = [
    "-accel",
    "kvm",
    "-cpu",
    "host",
    "-m",
    "256M",
    "-nodefaults",
    "-display",
    "none",
  ];
  const boot = [
    "-no-reboot",
    "-serial",
    "stdio",
    "-kernel",
    kernel,
    "-append",
    "console=ttyS0 panic=-1",
  ];
  const output = await run(QEMU, [...machine, ...boot], { timeoutMs: KVM_PROBE_TIMEOUT_MS }).catch(
    () => "",
  );
  if (!output.includes("Unable to mount root")) return false;
  // A read-only home only costs the probe again.
  await writeJson(memo, { bootId }).catch(() => undefined);
  return true;
}

export async function describeHost(
  kernel: string,
  report: (line: string) => void,
): Promise<QemuHost> {
  const release = await qemuRelease();
  const obstacle =
    (await kvmObstacle()) ??
    ((await kvmBootsKernel(kernel)) ? undefined : "a test kernel did not boot under it");
  if (obstacle) report(`no KVM (${obstacle}), so the CPU is emulated`);
  return { kvm: !obstacle, ...release, arch: process.arch, memoryMib: usableMemoryBytes() / MIB };
}
