// A fleet's VMs on the qcow2 provider, with real QEMU, cloud-init and sshd. A build there is slow
// without KVM, so the disk has a script that notes what it is asked in place of droidkiln.
import { existsSync, linkSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { run } from "../../runtime/host/run.ts";
import { vmPaths } from "../../schemas/vm.ts";
import { cachePath } from "../../scripts/setup/cache.ts";
import { DeviceFleet } from "../../stacks/fleet/device-fleet.ts";
import { VmPlacement } from "../../stacks/providers/fleet/vm-placement.ts";
import { SshLink } from "../../stacks/targets/ssh-link.ts";
import { buildCloudDisk, canMakeCloudDisk } from "../support/cloud-disk.ts";
import { inlineStack } from "../support/inline-stack.ts";
import { scratchFolder, writeFiles } from "../support/project.ts";

const spec = {
  ...{ name: "shop", system: "system-images;android-35;google_apis;x86_64" },
  ...{ cores: 1, memory: "2G", emulator: { flags: ["-no-accel"] } },
};
/** It answers a job's key with the settings that it was given. */
const SCRIPT = `import { readFileSync, writeFileSync } from "node:fs";
const words = process.argv.slice(2).join(" ");
if (words === "vm configure") writeFileSync("/run/given", readFileSync(0), { mode: 0o644 });
if (words.startsWith("drain")) writeFileSync("/dev/console", "asked to drain\\n");
console.log(words.startsWith("relay") ? readFileSync("/run/given", "utf8") : "[]");
`;

async function diskWithScript(cwd: string) {
  const { disk } = await buildCloudDisk(cachePath());
  const commands = [vmPaths.runtime, vmPaths.server].map((path) => `write script ${path}`);
  writeFiles(cwd, { script: SCRIPT, edits: [`mkdir ${vmPaths.programs}`, ...commands].join("\n") });
  const options = { cwd, timeoutMs: 600_000 };
  await run("qemu-img", ["convert", "-O", "raw", disk, "raw"], options);
  await run("debugfs", ["-w", "-f", "edits", `raw?offset=${65 * 2 ** 20}`], options);
  await run("qemu-img", ["convert", "-O", "qcow2", "raw", "one.qcow2"], options);
  rmSync(join(cwd, "raw"));
  linkSync(join(cwd, "one.qcow2"), join(cwd, "two.qcow2"));
}

describe.skipIf(!canMakeCloudDisk)("a fleet on qcow2 (needs root for its disk)", () => {
  it("starts a VM, drains and replaces it for a new image, and leaves none", async () => {
    const [cwd, home] = [scratchFolder(), scratchFolder()];
    vi.stubEnv("DROIDKILN_HOME", home);
    const [pulumi] = await Promise.all([inlineStack(), diskWithScript(cwd)]);
    onTestFinished(async () => void (await pulumi.stack.destroy()), 600_000);
    const up = (disk: string) =>
      pulumi.up(async () => {
        const placement = new VmPlacement({ provider: "qcow2", spec });
        const fleet = new DeviceFleet("ci", { image: join(cwd, disk), count: 1, placement });
        return { connection: fleet.connection };
      });
    const machines = () => readdirSync(join(home, "vm/machines"));
    const fileOf = (name: string) => join(home, "vm/machines", machines()[0], name);
    const qemu = () => `/proc/${readFileSync(fileOf("qemu.pid"), "utf8").trim()}/cwd`;
    const expectMember = async ({ connection }) => {
      const { devices, sshPrivateKey: privateKey, key } = JSON.parse(connection);
      const given = await new SshLink({ ...devices[0].ssh, privateKey }).exec(["id"]);
      for (const part of ["ci-1", key]) expect(given).toContain(part);
      expect(pulumi.storedState()).not.toContain(key);
    };

    await expectMember(await up("one.qcow2"));
    const first = qemu();
    linkSync(fileOf("console.log"), join(cwd, "first.log"));
    expect(Object.keys((await up("one.qcow2")).changes)).toEqual(["same"]);

    await expectMember(await up("two.qcow2"));
    const second = qemu();
    expect(readFileSync(join(cwd, "first.log"), "utf8")).toContain("asked to drain");
    expect([existsSync(first), existsSync(second), machines().length]).toEqual([false, true, 1]);

    await pulumi.stack.destroy();
    expect([existsSync(second), machines()]).toEqual([false, []]);
  });
});
