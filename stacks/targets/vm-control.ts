// What is asked of a VM outside any stage. Each call needs root there, or passwordless sudo.
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import { lastLineOf } from "../../schemas/last-line.ts";
import { vmPaths, type CaptureKind, type VmDevice } from "../../schemas/vm.ts";
import { vmFiles, type VmArgs } from "../../schemas/vm-settings.ts";
import type { ExecOptions } from "./exec.ts";
import { rootShell } from "./root-shell.ts";
import { resolveSsh, type SshArgs } from "./ssh-settings.ts";

/** The VM has deadlines of its own, which come first. */
const TIMEOUT_MS = 2 * 3600_000;

async function call(ssh: SshArgs, args: string[], options?: ExecOptions): Promise<string> {
  const words = ["node", vmPaths.runtime, "vm", ...args];
  try {
    const { exec } = rootShell(resolveSsh(ssh));
    const output = await exec(words, { timeoutMs: TIMEOUT_MS, ...options });
    return lastLineOf(output);
  } catch (error) {
    if (codeOf(error) !== "HOST_COMMAND_FAILED") throw error;
    const hint = "It must be a kvm-vm machine, and the user root or one with passwordless sudo.";
    throw new DroidkilnError("VM_UNAVAILABLE", `${ssh.host}: ${messageOf(error)}`, hint);
  }
}

/**
 * Stops a builder's devices, proves that no emulator lives, and scrubs it. Nobody can log in
 * afterwards. A `first-boot` image keeps the stages, and starts no device.
 */
export async function prepareCapture(ssh: SshArgs, { kind }: { kind: CaptureKind }): Promise<void> {
  await call(ssh, ["prepare-capture", kind]);
}

/** Checks a VM that was just made from a captured image, and returns that image's manifest. */
export async function verifyFreshVm(
  ssh: SshArgs,
  { timeoutMs }: { timeoutMs?: number } = {},
): Promise<Manifest> {
  return JSON.parse(
    await call(ssh, ["verify"], { stdin: JSON.stringify({ timeoutMs }) }),
  ) as Manifest;
}

export async function listVmDevices(ssh: SshArgs): Promise<VmDevice[]> {
  return JSON.parse(await call(ssh, ["devices", "--json"])) as VmDevice[];
}

/** Replaces a VM's settings and tokens, restarts its devices, and waits until they are ready. */
export async function configureVm(ssh: SshArgs, args: VmArgs): Promise<VmDevice[]> {
  await call(ssh, ["configure"], { stdin: JSON.stringify(vmFiles(args)) });
  return listVmDevices(ssh);
}
