// A whole Freestyle build and fleet: the real SDK and Pulumi engine, a fake API, and one real machine
// with systemd. That machine is never rebooted, so each new "VM" finds it as a resumed snapshot would.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { openFleet } from "../../runtime/client/fleet.ts";
import { messageOf } from "../../schemas/errors.ts";
import { DeviceImage } from "../../stacks/components/device-image.ts";
import { DeviceFleet } from "../../stacks/fleet/device-fleet.ts";
import { VmPlacement } from "../../stacks/providers/fleet/vm-placement.ts";
import { SshLink } from "../../stacks/targets/ssh-link.ts";
import { FakeFreestyle } from "../support/freestyle.ts";
import { inlineStack } from "../support/inline-stack.ts";
import { canRunMachines, startMachine, type TestMachine } from "../support/machine.ts";
import { droidkilnJson, scratchFolder, writeFiles } from "../support/project.ts";
import { phone } from "../support/vm-project.ts";

const cwd = writeFiles(scratchFolder(), {
  "shop.yaml": { ...phone, name: "shop", display: "none", memory: "1G" },
});
const fake = new FakeFreestyle();
const machineIds: string[] = [];
let machine: TestMachine;
let pulumi: Awaited<ReturnType<typeof inlineStack>>;
let connection: string;

const program = (count: number) => async () => {
  const image = new DeviceImage("image", {
    ...{ spec: `${cwd}/shop.yaml`, provider: "freestyle", bootTimeout: "5m" },
    acceptLicenses: ["android-sdk-license"],
  });
  const placement = new VmPlacement({ devicesPerVm: 2 });
  const fleet = new DeviceFleet("ci", { image, count, placement });
  return { location: image.location, connection: fleet.connection };
};

describe.skipIf(!canRunMachines)("Freestyle (needs root for systemd-nspawn)", () => {
  beforeAll(async () => {
    // A program that locks would block this process, through which the machine's mirrors lead.
    [machine] = await Promise.all([startMachine(), droidkilnJson(["lock", "shop.yaml"], { cwd })]);
    fake.addressOf = () => `::ffff:${machine.address}`;
    fake.onExec = async ({ command, stdin = "", env }) => {
      const script = 'printf %s "$2" | base64 -d | PATH="$3" sh -c "$1"';
      const result = await machine.sh(script, command, stdin, env!.PATH!).then(
        () => ({ statusCode: 0 }),
        (error) => ({ statusCode: 1, stderr: messageOf(error) }),
      );
      if (command.includes("renew")) machineIds.push(await machine.sh("cat /etc/machine-id"));
      return result;
    };
    const env = { ...(await fake.listen()), DROIDKILN_MIRROR: machine.mirrors };
    pulumi = await inlineStack();
    for (const [name, value] of Object.entries({ ...env, ...pulumi.backend }))
      vi.stubEnv(name, value);
  });
  afterAll(async () => {
    fake.close();
    await machine.close();
  });

  it("builds on three VMs, renews each, and keeps only two snapshots", async () => {
    const { location } = await pulumi.up(program(0));
    expect(fake.vms).toEqual([]);
    expect(fake.snapshots).toMatchObject([
      { slug: expect.stringMatching(/^droidkiln-first-boot-/) },
      { id: location, slug: expect.stringMatching(/^shop-[\da-f]{12}$/) },
    ]);
    expect(new Set(machineIds).size).toBe(3);
  });

  it("runs a fleet with no further builder, and keeps its keys out of the state", async () => {
    ({ connection } = await pulumi.up(program(2)));
    expect(machineIds).toHaveLength(4);
    expect(await (await openFleet(connection)).status()).toMatchObject([
      { name: "ci-1", state: "free" },
      { name: "ci-2", state: "free" },
    ]);
    expect(pulumi.storedState()).toContain("ci-1");
    expect(pulumi.storedState()).not.toMatch(/PRIVATE KEY|leaseKey/);
  });

  it("gives a job's key no shell and no other port", async () => {
    const { devices, sshPrivateKey: privateKey } = JSON.parse(connection);
    const link = new SshLink({ ...devices[0].ssh, privateKey });
    await link.exec(["touch", "/tmp/by-a-job"]).catch(String);
    expect(await machine.sh("ls /tmp")).not.toContain("by-a-job");
    await expect(link.forward("127.0.0.1", 6080)).rejects.toThrow(/open failure/);
  });

  it("lets a lease end before it deletes the VM", async () => {
    const fleet = await openFleet(connection);
    const device = await fleet.acquire();
    const shrinking = pulumi.up(program(0));
    const states = async () => (await fleet.status()).map(({ state }) => state).sort();
    await expect.poll(states, { timeout: 300_000, interval: 500 }).toEqual(["draining", "held"]);
    await sleep(3000);
    expect((await device.shell({ command: "echo mine" })).stdout).toBe("mine\n");
    expect(fake.vms).toHaveLength(1);
    await device.release();
    await shrinking;
    expect(fake.vms).toEqual([]);
  });
});
