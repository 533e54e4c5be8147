// Real QEMU, with a disk that holds nothing to boot.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { kvmObstacle } from "../../../runtime/engines/qemu/host.ts";
import { run } from "../../../runtime/host/run.ts";
import { pinBaseDisk } from "../../../runtime/qcow2/base-disk.ts";
import { checkHost } from "../../../runtime/qcow2/host.ts";
import { isRunning } from "../../../runtime/qcow2/monitor.ts";
import { qcow2Resources } from "../../../runtime/qcow2/resources.ts";
import { scratchFolder } from "../../support/project.ts";

const scratch = scratchFolder();
const source = join(scratch, "base.qcow2");
beforeAll(() => run("qemu-img", ["create", "-f", "qcow2", source, "1M"]));

async function start(name: string, changes: object = {}) {
  // Too long for a socket's path.
  const folder = join(scratch, name.padEnd(120, "x"));
  await qcow2Resources.folder.create({ folder });
  onTestFinished(() => qcow2Resources.folder.delete({ folder }));
  const size = { cores: 1, memoryMib: 32, diskGib: 1, lifetimeSeconds: 120 };
  await qcow2Resources.vm.create({
    folder,
    name,
    base: { source },
    userData: "",
    ...size,
    ...changes,
  });
  return folder;
}

it("captures no running VM, and ends it with its folder", async () => {
  const folder = await start("running");
  const pid = readFileSync(join(folder, "qemu.pid"), "utf8").trim();
  const disk = join(scratch, "captured.qcow2");
  await expect(qcow2Resources.capture.create({ folder, disk })).rejects.toThrow(/lock/);
  await qcow2Resources.folder.delete({ folder });
  expect([disk, folder, `/proc/${pid}`].filter((path) => existsSync(path))).toEqual([]);
});

it("ends a VM at its deadline", async () => {
  const folder = await start("short", { lifetimeSeconds: 4 });
  expect(await isRunning(folder)).toBe(true);
  await expect.poll(() => isRunning(folder), { timeout: 30_000, interval: 200 }).toBe(false);
});

it("refuses a base that has changed, or is no qcow2 disk", async () => {
  const other = join(scratch, "other.img");
  writeFileSync(other, "not a disk");
  const { image, digest } = await pinBaseDisk(source, join(scratch, "a.lock.json"), []);
  expect(image).toBe("base.qcow2");
  await expect(start("changed", { base: { source: other, digest } })).rejects.toThrow(/lock pins/);
  await expect(start("raw", { base: { source: other } })).rejects.toThrow(/not a qcow2 disk/);
});

it("says why QEMU did not start", async () => {
  await expect(start("huge", { cores: 100_000 })).rejects.toThrow(/QEMU did not start: .*CPUs/i);
});

it("goes by a container's limit, not by its host's memory", async () => {
  const limit = vi.spyOn(process, "constrainedMemory").mockReturnValue(64 * 2 ** 20);
  onTestFinished(() => limit.mockRestore());
  await expect(checkHost({ kvm: false, memoryMib: 128 })).rejects.toThrow("has 64 MiB");
});

// Only a host with no KVM can show this.
it.skipIf(!(await kvmObstacle()))("refuses a host that cannot nest", async () => {
  await expect(checkHost({ kvm: true, memoryMib: 1 })).rejects.toMatchObject({
    code: "CANNOT_NEST",
  });
  await checkHost({ kvm: false, memoryMib: 1 });
});
