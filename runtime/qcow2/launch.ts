import { spawn } from "node:child_process";
import { mkdir, open, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { LocalVmRequest } from "../../schemas/qcow2.ts";
import { QEMU } from "../engines/qemu/command-line.ts";
import { kvmObstacle } from "../engines/qemu/host.ts";
import { lastLinesOf } from "../host/child.ts";
import { pollUntil } from "../host/deadline.ts";
import { linkOrCopy } from "../host/files.ts";
import { run } from "../host/run.ts";
import { obtainBaseDisk } from "./base-disk.ts";
import { MONITOR_SOCKET, RUNNING_LOCK, tell } from "./monitor.ts";

export const VM_DISK = "disk.qcow2";
const START_TIMEOUT_MS = 60_000;

/** An overlay on a link of its own, so that removing the image does the VM no harm. */
async function makeDisk({ folder, diskGib }: LocalVmRequest, image: string): Promise<void> {
  const info = JSON.parse(await run("qemu-img", ["info", "--output=json", image])) as {
    format: string;
    "virtual-size": number;
    "backing-filename"?: string;
  };
  if (info.format !== "qcow2" || info["backing-filename"]) {
    throw new DroidkilnError(
      "BASE_INVALID",
      `${image} is not a qcow2 disk that stands alone.`,
      "Make one with `qemu-img convert -O qcow2 FROM TO`.",
    );
  }
  await linkOrCopy(image, join(folder, "image.qcow2"));
  const size = String(Math.max(info["virtual-size"], diskGib * 2 ** 30));
  const overlay = ["-f", "qcow2", "-F", "qcow2", "-b", "image.qcow2", VM_DISK, size];
  await run("qemu-img", ["create", ...overlay], { cwd: folder });
}

/** What cloud-init's NoCloud source reads from a volume labelled CIDATA. */
async function writeSeed({ folder, name, userData }: LocalVmRequest): Promise<void> {
  await mkdir(join(folder, "seed"));
  const metaData = JSON.stringify({ "instance-id": name, "local-hostname": name });
  await writeFile(join(folder, "seed", "meta-data"), metaData);
  await writeFile(join(folder, "seed", "user-data"), userData, { mode: 0o600 });
}

/** Every path is relative to the VM's folder, so none needs QEMU's quoting. */
function vmArguments({ cores, memoryMib }: LocalVmRequest, kvm: boolean): string[] {
  return [
    ...["-nodefaults", "-no-user-config", "-display", "none", "-machine", "q35"],
    // With CPUs that are emulated in parallel, a kernel panics now and then.
    ...(kvm
      ? ["-accel", "kvm", "-cpu", "host"]
      : ["-accel", "tcg,thread=single", "-cpu", "Nehalem"]),
    ...["-smp", String(cores), "-m", `${memoryMib}M`],
    // Debian's cloud image expects a display adapter and a serial port.
    ...["-device", "VGA", "-device", "virtio-rng-pci"],
    ...["-drive", `if=virtio,format=qcow2,discard=unmap,file=${VM_DISK}`],
    ...["-drive", "if=virtio,driver=vvfat,dir=seed,label=CIDATA,read-only=on"],
    ...["-nic", "user,model=virtio-net-pci,hostfwd=tcp:127.0.0.1:0-:22"],
    ...["-serial", "file:console.log", "-pidfile", "qemu.pid"],
    ...["-qmp", `unix:${MONITOR_SOCKET},server=on,wait=off`],
  ];
}

async function forwardedPort(folder: string): Promise<number | undefined> {
  const table = await tell(folder, "human-monitor-command", { "command-line": "info usernet" });
  const [, port] = /HOST_FORWARD\]\s+\d+\s+127\.0\.0\.1\s+(\d+)/.exec(String(table)) ?? [];
  return port ? Number(port) : undefined;
}

/** Starts a VM that outlives this process, and returns the loopback port of its sshd. */
export async function launchVm(
  request: LocalVmRequest,
  report: (line: string) => void,
): Promise<number> {
  const { folder, lifetimeSeconds = 0 } = request;
  await makeDisk(request, request.image ?? (await obtainBaseDisk(request.base, report)));
  await writeSeed(request);
  const words = [
    ...["--close", RUNNING_LOCK, "timeout", "--kill-after=10", String(lifetimeSeconds)],
    ...[QEMU, ...vmArguments(request, !(await kvmObstacle()))],
  ];
  const logFile = join(folder, "qemu.log");
  const log = await open(logFile, "w");
  const qemu = spawn("flock", words, {
    cwd: folder,
    // Pulumi's environment holds its passphrase.
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ["ignore", log.fd, log.fd],
  });
  qemu.unref();
  await log.close();
  let port: number | undefined;
  await pollUntil(async () => {
    port = await forwardedPort(folder);
    return port !== undefined || qemu.exitCode !== null;
  }, START_TIMEOUT_MS);
  if (port) return port;
  throw new DroidkilnError(
    "VM_FAILED",
    `QEMU did not start: ${lastLinesOf(await readFile(logFile, "utf8"))}`,
    "`droidkiln doctor` checks QEMU and KVM.",
  );
}
