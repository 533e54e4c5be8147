// The kvm-vm target on a host of the user's own: real sshd, systemd, pasta and X. One story, in order.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../schemas/package-root.ts";
import { listVmDevices, prepareCapture } from "../../stacks/targets/vm-control.ts";
import { PASSWORD } from "../support/debian-root.ts";
import { canRunMachines, startMachine, type TestMachine } from "../support/machine.ts";
import { droidkiln, droidkilnJson, onRealAndroid } from "../support/project.ts";
import { sshFlags, sshProject, vncGreeting } from "../support/vm-project.ts";
import { background, slowly } from "../unit/server/support.ts";

const { DROIDKILN_TEST_ACCEPT_LICENSE: license, DROIDKILN_TEST_VM_HOST: host } = process.env;
it.skipIf(!onRealAndroid || !license || !host)(
  "installs android-15 (needs test:android, DROIDKILN_TEST_ACCEPT_LICENSE=ID and DROIDKILN_TEST_VM_HOST=USER@HOST)",
  async () => {
    const place = ["android-15", "--target=kvm-vm", `--ssh=${host}`];
    onTestFinished(async () => void (await droidkiln(["destroy", ...place])), 600_000);
    await droidkilnJson(["build", ...place, `--accept-license=${license}`, "--devices=2"]);
    expect((await listVmDevices({ host })).map(({ state }) => state)).toEqual(["ready", "ready"]);
  },
);

const TOKEN = "a-token-that-the-user-supplies";

describe.skipIf(onRealAndroid || !canRunMachines)("a host over SSH (needs root for nspawn)", () => {
  let machine: TestMachine;
  let project: Awaited<ReturnType<typeof sshProject>>;

  beforeAll(async () => {
    machine = await startMachine();
    project = await sshProject(machine, { "droidkiln:devices": 2 });
    await project.pulumi("config", "set", "--secret", "droidkiln:token", TOKEN);
  });
  afterAll(() => machine.close());

  it("finishes one `pulumi up`, though SSH is cut in the middle of a stage", async () => {
    await droidkilnJson(["lock", "phone.yaml"], { cwd: project.cwd });
    const release = machine.downloads.hold();
    const up = project.up();
    // Every other stage that can run has ended, so the cut hits the one that is held up.
    const followed = `ls /var/lib/droidkiln/stages | grep -c display-stack
      grep -laP 'vm\\x00stage\\x00' /proc/[0-9]*/cmdline 2>/dev/null | wc -l`;
    const isMidway = async () => /^1\n[1-9]/.test(await machine.sh(followed).catch(() => ""));
    await Promise.race([up, expect.poll(isMidway, { ...slowly, timeout: 300_000 }).toBe(true)]);
    await expect.poll(machine.downloads.arrivals, slowly).toBeGreaterThan(0);
    const before = machine.sshRelay.arrivals();
    machine.sshRelay.cut();
    await expect.poll(machine.sshRelay.arrivals, slowly).toBeGreaterThan(before);
    release();
    expect(await up).toContain("the connection was lost");
    const starts = "journalctl -o cat | grep -c '^Started droidkiln-stage-android-sdk-.*-stage'";
    expect(await machine.sh(starts)).toBe("1");
  });

  it("has two ready devices, as units that systemd finds no fault with", async () => {
    expect(await listVmDevices(machine.ssh)).toMatchObject([
      { port: 6080, state: "ready", token: TOKEN },
      { port: 6081, state: "ready", token: TOKEN },
    ]);
    expect(await machine.sh("systemctl is-active android-desktop.target")).toBe("active");
    expect(await machine.sh("systemd-analyze verify /etc/systemd/system/android-* 2>&1")).toBe("");
    expect(await machine.sh("systemctl show -p MemoryMax -p TasksMax android-device@1")).toBe(
      `MemoryMax=${(4096 + 2048) * 2 ** 20}\nTasksMax=2048`,
    );
    const owners = "stat -c %U $(dirname $(grep -la 'qemu-[s]ystem' /proc/[0-9]*/cmdline)) | uniq";
    expect(await machine.sh(owners)).toBe("droidkiln");
    const open = await machine.sh("ss -Hltn | awk '{print $4}' | grep -v :22$ | sort");
    expect(open.split("\n")).toEqual(["127.0.0.1:6080", "127.0.0.1:6081"]);
  });

  it("keeps secrets out of the state, the logs and every command line", async () => {
    const state = await project.pulumi("stack", "export");
    const onHost = await machine.sh(`journalctl -o cat; cat /proc/[0-9]*/cmdline 2>/dev/null
      cat /run/droidkiln-jobs/* /var/lib/droidkiln/claims/* /var/log/apt/*.log /etc/systemd/system/android-*`);
    for (const secret of [TOKEN, PASSWORD, machine.ssh.privateKey.split("\n")[2]])
      expect([state.includes(secret), onHost.includes(secret)]).toEqual([false, false]);
  });

  it("gives an emulator a way out, but none to the host or a sibling", async () => {
    const outside = createServer((_request, response) => response.end()).listen(0, machine.outside);
    onTestFinished(() => void outside.close());
    await once(outside, "listening");
    const asDevice = `nsenter --net --target $(systemctl show --value -p MainPID android-device@1)`;
    const reaches = (address: string, port: number) =>
      machine.sh(`${asDevice} timeout 5 bash -c ': < /dev/tcp/${address}/${port}'`).then(
        () => true,
        () => false,
      );
    expect(await reaches(machine.outside, (outside.address() as AddressInfo).port)).toBe(true);
    expect(await reaches("127.0.0.1", 6080)).toBe(true);
    for (const port of [22, 6081])
      expect([await reaches("127.0.0.1", port), await reaches(machine.address, port)]).toEqual([
        false,
        false,
      ]);
    expect(await machine.sh(`${asDevice} ip route`)).toContain("prohibit 169.254.0.0/16");
  });

  it("is viewed over SSH, through a tunnel that outlasts a cut", async () => {
    const args = [packagePath("dist/droidkiln.js"), "view", "2", "--print", ...sshFlags(machine)];
    const view = background(process.execPath, args);
    await expect.poll(() => view.seen.output, slowly).toMatch(/#code=/);
    const [, url, code] = /(http:\S+)\/vnc\.html#code=(\S+)/.exec(view.seen.output);
    const session = await fetch(`${url}/api/session`, {
      method: "POST",
      body: JSON.stringify({ code }),
    });
    expect(session.status).toBe(200);
    machine.sshRelay.cut();
    const name = () =>
      fetch(`${url}/api/status`, { headers: { authorization: `Bearer ${TOKEN}` } }).then(
        async (response) => (await response.json()).name,
      );
    await expect.poll(name, slowly).toBe("device-2");
    expect(await vncGreeting(url, TOKEN)).toMatch(/^RFB 003/);
  });

  it("is never scrubbed", async () => {
    await expect(prepareCapture(machine.ssh, { kind: "final" })).rejects.toMatchObject({
      code: "NOT_A_BUILDER",
    });
    expect(await machine.sh("systemctl is-active android-device@1")).toBe("active");
  });
});
