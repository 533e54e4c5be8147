// A builder's way to an image, with each machine's disk standing for the capture. One story, in order.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { LocalWorkspace } from "@pulumi/pulumi/automation/index.js";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { vmFiles } from "../../schemas/vm-settings.ts";
import { declareBuilderStages } from "../../stacks/components/image-stages.ts";
import { listVmDevices, prepareCapture, verifyFreshVm } from "../../stacks/targets/vm-control.ts";
import { planVm } from "../../stacks/vm-plan.ts";
import {
  canRunMachines,
  startMachine,
  type MachineOptions,
  type TestMachine,
} from "../support/machine.ts";
import { execute, scratchFolder, writeFiles } from "../support/project.ts";
import { phone } from "../support/vm-project.ts";
import { slowly } from "../unit/server/support.ts";

const args = {
  spec: join(writeFiles(scratchFolder(), { "phone.yaml": phone }), "phone.yaml"),
  acceptLicenses: ["android-sdk-license"],
  bootTimeout: "3m",
  base: "a test's root",
};
const TOKEN = "a-token-that-cloud-init-wrote";

describe.skipIf(!canRunMachines)("a builder (needs root for nspawn)", () => {
  const machines: TestMachine[] = [];
  const start = async (options?: MachineOptions) =>
    machines[machines.push(await startMachine(options)) - 1];
  let [first, second]: TestMachine[] = [];
  let imageId: string;
  let disk: string;

  /** Returns the stages that ran. */
  async function buildOn({ ssh, mirrors }: TestMachine, through: "first-boot" | "all") {
    const program = async () =>
      declareBuilderStages("image", { ...args, mirrors: mirrors.split(" ") }, { ssh, through });
    const stack = await LocalWorkspace.createStack({
      projectName: "builder",
      stackName: through,
      program,
    });
    const { stdout } = await stack.up({ color: "never" });
    const { deployment } = await stack.exportStack();
    expect(deployment.resources.filter(({ inputs }) => inputs?.delete)).toEqual([]);
    return [...stdout.matchAll(/\(image-([a-z-]+)\):\n\s+will run/g)]
      .map(([, name]) => name)
      .sort();
  }

  beforeAll(() => void ({ imageId } = planVm(args)));
  afterAll(async () => {
    for (const machine of machines.reverse()) await machine.close();
  });

  it("stops after the first boot, and another goes on from its disk", async () => {
    first = await start();
    expect(await buildOn(first, "first-boot")).toContain("first-boot");
    await prepareCapture(first.ssh, { kind: "first-boot" });
    await first.stop();
    second = await start({ disk: first.disk });
    expect(second.ssh.hostKey).not.toBe(first.ssh.hostKey);
    expect(await buildOn(second, "all")).toEqual([
      "customization",
      "installation",
      "snapshot",
      "verification",
    ]);
    expect(await second.sh("systemctl list-units --no-legend 'android-*@*'")).toBe("");
    disk = `${second.disk}:${first.disk}`;
  });

  it("refuses a capture while an emulator runs, and removes nothing", async () => {
    await second.sh(`droidkiln-vm apply && systemd-run --unit=stray --uid=droidkiln -p SupplementaryGroups=kvm \
      node /opt/droidkiln/server.mjs serve --image /opt/droidkiln/image --state /tmp/stray --port 7000`);
    const health = () => second.sh("node /opt/droidkiln/server.mjs health --port 7000");
    await expect.poll(health, slowly).toBe("ready");
    await expect(prepareCapture(second.ssh, { kind: "final" })).rejects.toMatchObject({
      code: "ENGINE_RUNNING",
      message: expect.stringContaining("qemu-system-x86_64"),
    });
    expect(await second.sh("ls /var/lib/droidkiln")).toContain("stages");
    await second.sh("systemctl stop stray && droidkiln-vm apply");
  });

  it("stops its own devices, and leaves nothing that must not be shared", async () => {
    const [{ token }] = await listVmDevices(second.ssh);
    const [machineId, hostKey, loginKey] = await Promise.all(
      ["/etc/machine-id", "/etc/ssh/ssh_host_ed25519_key", "~admin/.ssh/authorized_keys"].map(
        (file) => second.sh(`sed -n '/^-/!p' ${file} | tail -2 | head -1`),
      ),
    );
    await prepareCapture(second.ssh, { kind: "final" });
    expect(await second.sh("ls /var/lib/droidkiln; find /var/log -type f -size +0")).toBe("images");
    const patterns = [token, machineId, hostKey, loginKey, "hunter2"].flatMap((text) => [
      "-e",
      text,
    ]);
    expect(await execute("grep", ["-rlF", "-D", "skip", ...patterns, second.disk])).toMatchObject({
      status: 1,
      stdout: "",
    });
    expect(existsSync(join(second.disk, "opt/droidkiln/throwaway"))).toBe(false);
  });

  it("boots as new machines, which start their devices with their own tokens or a supplied one", async () => {
    const files = vmFiles({ devices: 2, tokens: [TOKEN] });
    const fresh = await Promise.all([start({ disk }), start({ disk, files })]);
    for (const { ssh } of fresh)
      expect(await verifyFreshVm(ssh)).toMatchObject({
        ...{ id: imageId, target: "kvm-vm" },
        base: { packages: { passt: expect.any(String), x11vnc: expect.any(String) } },
      });
    const devices = (await Promise.all(fresh.map(({ ssh }) => listVmDevices(ssh)))).flat();
    const tokens = devices.map(({ token }) => token);
    expect([tokens[1], new Set(tokens).size]).toEqual([TOKEN, 3]);
    const identities = await Promise.all(fresh.map(({ sh }) => sh("cat /etc/machine-id")));
    expect(new Set([...identities, ...fresh.map(({ ssh }) => ssh.hostKey)]).size).toBe(4);
    await Promise.all(fresh.map((machine) => machine.stop()));
  });

  it("renews its identity when it runs on, as a machine that resumes does", async () => {
    await second.sh("head -c 64 /dev/urandom | droidkiln-vm renew");
    const hostKey = await second.sh("cat /etc/ssh/ssh_host_ed25519_key.pub");
    expect(hostKey).not.toBe(second.ssh.hostKey);
    await second.sh(
      'echo "$1" > ~admin/.ssh/authorized_keys',
      readFileSync(`${second.keyFile}.pub`, "utf8"),
    );
    // A second time, it keeps what is new already.
    await second.sh("head -c 64 /dev/urandom | droidkiln-vm renew");
    expect((await verifyFreshVm({ ...second.ssh, hostKey })).id).toBe(imageId);
    expect(await second.sh("cat /etc/machine-id")).toMatch(/^[\da-f]{32}$/);
  });
});
