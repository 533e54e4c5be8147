// The qcow2 provider's resources on this machine.
import { existsSync } from "node:fs";
import { chmod, link, mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { LocalVmRequest } from "../../schemas/qcow2.ts";
import { remove } from "../host/files.ts";
import { run } from "../host/run.ts";
import { launchVm, VM_DISK } from "./launch.ts";
import { stopVm } from "./monitor.ts";

const CONVERT_TIMEOUT_MS = 3600_000;

/** The VM's folder takes all of it away. */
const leaveToFolder = (): Promise<void> => Promise.resolve();
const removeDisk = ({ disk }: { disk: string }): Promise<void> => remove(disk);

export const qcow2Resources = {
  /** Pulumi records this before QEMU starts, so even a start that is killed half-way is undone. */
  folder: {
    async create({ folder }: { folder: string }): Promise<string> {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      return folder;
    },
    async delete({ folder }: { folder: string }): Promise<void> {
      if (existsSync(folder)) await stopVm(folder, "quit");
      await remove(folder);
    },
  },
  vm: {
    create: (request: LocalVmRequest): Promise<number> => launchVm(request, console.log),
    delete: leaveToFolder,
  },
  shutdown: {
    create: ({ folder }: { folder: string }): Promise<void> => stopVm(folder, "system_powerdown"),
    delete: leaveToFolder,
  },
  capture: {
    /** qemu-img refuses a disk that a running QEMU holds. */
    async create({ folder, disk }: { folder: string; disk: string }): Promise<string> {
      const draft = join(folder, "captured.qcow2");
      const args = ["convert", "-f", "qcow2", "-O", "qcow2", join(folder, VM_DISK), draft];
      await run("qemu-img", args, { timeoutMs: CONVERT_TIMEOUT_MS });
      await chmod(draft, 0o444);
      await mkdir(dirname(disk), { recursive: true });
      await rename(draft, disk);
      return disk;
    },
    delete: removeDisk,
  },
  name: {
    async create({ candidate, disk }: { candidate: string; disk: string }): Promise<string> {
      await link(candidate, disk);
      return disk;
    },
    delete: removeDisk,
  },
};
