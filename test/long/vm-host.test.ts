// The life of an installation on a host of the user's own. One story, in order.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { get } from "node:https";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { cachePath } from "../../scripts/setup/cache.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { configureVm, listVmDevices } from "../../stacks/targets/vm-control.ts";
import { canRunMachines, startMachine, type TestMachine } from "../support/machine.ts";
import { droidkiln, droidkilnJson, scratchFolder, writeFiles } from "../support/project.ts";
import { phone, sshFlags, sshProject, vncGreeting } from "../support/vm-project.ts";
import { slowly } from "../unit/server/support.ts";

const patiently = { timeout: 400_000, interval: 500 };

describe.skipIf(!canRunMachines)("a host over SSH (needs root for nspawn)", () => {
  let machine: TestMachine;
  let project: Awaited<ReturnType<typeof sshProject>>;
  const shared = scratchFolder().replace(/[^/]*$/, "vm-host");
  const mainPid = (unit: string) => machine.sh("systemctl show --value -p MainPID $1", unit);
  const states = async () => (await listVmDevices(machine.ssh)).map(({ state }) => state);
  const build = (...flags: string[]) =>
    droidkiln(
      [
        "build",
        "phone.yaml",
        "--target=kvm-vm",
        "--accept-license=android-sdk-license",
        "--boot-timeout=3m",
        ...sshFlags(machine),
        ...flags,
      ],
      project,
    );

  beforeAll(async () => {
    writeFiles(shared, { "phone.yaml": { ...phone, display: "none" } });
    machine = await startMachine({ shared: [packagePath(), cachePath(), shared] });
    project = await sshProject(machine, { "droidkiln:cacheTo": "/srv/stage cache" });
    await droidkilnJson(["lock", "phone.yaml"], { cwd: project.cwd });
    await machine.sh("echo mine > /var/log/mine.log");
  });
  afterAll(() => machine.close());

  it.each([
    ["mv /dev/kvm /dev/away", "mv /dev/away /dev/kvm", "KVM_UNAVAILABLE"],
    [
      "printf '#!/bin/sh\\necho aarch64\\n' | install /dev/stdin /usr/local/bin/uname",
      "rm /usr/local/bin/uname",
      "HOST_UNFIT",
    ],
    ["mv /etc/sudoers.d/admin /root", "mv /root/admin /etc/sudoers.d", "HOST_UNFIT"],
  ])("is refused at preview after `%s`", async (harm, repair, code) => {
    await machine.sh(harm);
    const { stderr } = await build("--preview").finally(() => machine.sh(repair));
    expect(stderr).toContain(`[${code}]`);
  });

  it("is not changed by a preview", async () => {
    expect((await build("--preview")).stdout).toContain("9 of 9 stages would run");
    expect(await machine.sh("ls /opt; command -v node; getent passwd droidkiln; true")).toBe("");
  });

  it("runs a stage on after `pulumi up` is killed, and the next run attaches", async () => {
    const release = machine.downloads.hold();
    const args = ["up", "--yes", "--skip-preview", "--stack=ssh", "--non-interactive"];
    const env = { ...process.env, ...project.env };
    const first = spawn("pulumi", args, { cwd: project.cwd, env, detached: true, stdio: "ignore" });
    await expect.poll(() => first.exitCode ?? machine.downloads.arrivals(), patiently).not.toBe(0);
    expect(first.exitCode).toBeNull();
    const job = "systemctl show --value -p MainPID 'droidkiln-stage-android-sdk-*-stage.service'";
    const pid = await machine.sh(job);
    process.kill(-first.pid, "SIGKILL");
    await once(first, "exit");
    await project.pulumi("cancel", "--yes");

    const second = spawn("pulumi", args, { cwd: project.cwd, env });
    let output = "";
    second.stdout.on("data", (text) => (output += text));
    const ended = once(second, "close");
    await expect.poll(() => output, patiently).toMatch(/android-sdk.*attaching to the run/);
    expect(await machine.sh(job)).toBe(pid);
    release();
    expect((await ended)[0], output).toBe(0);
    expect(await states()).toEqual(["ready"]);
    expect(await machine.sh("ls '/srv/stage cache' | sed 's/-[^-]*$//'")).toBe(
      "android-sdk\ncustomization\nfirst-boot",
    );
  });

  it("does nothing the second time", async () => {
    const pid = await mainPid("android-device@1");
    expect(await project.up()).not.toMatch(/will run|created|updated|deleted/);
    expect(await mainPid("android-device@1")).toBe(pid);
  });

  it("serves each device by HTTPS, and restarts none to add one", async () => {
    const pid = await mainPid("android-device@1");
    for (const pair of ["devices 2", "domain android.test", "certificates internal"])
      await project.pulumi("config", "set", ...`droidkiln:${pair}`.split(" "));
    expect((await project.up()).match(/\(image-[a-z-]+\):\n\s+will run/g)).toHaveLength(1);
    expect(await mainPid("android-device@1")).toBe(pid);

    const [one, two] = await listVmDevices(machine.ssh);
    expect([one.url, two.url]).toEqual(["https://android.test", "https://2.android.test"]);
    const ca = await machine.sh(
      "cat /var/lib/droidkiln-https/caddy/pki/authorities/local/root.crt",
    );
    const lookup = (_name, _options, answer) =>
      answer(null, [{ address: machine.address, family: 4 }]);
    const statusOf = (url: string, token: string) =>
      new Promise((resolve, reject) => {
        const headers = { authorization: `Bearer ${token}` };
        get(`${url}/api/status`, { ca, lookup, headers }, (response) =>
          resolve(response.resume().statusCode),
        ).on("error", reject);
      });
    await expect.poll(() => statusOf(two.url, two.token), slowly).toBe(200);
    expect(await statusOf(two.url, one.token)).toBe(401);
    expect(await vncGreeting(one.url, one.token, { ca, lookup })).toMatch(/^RFB 003/);
    expect(await machine.sh("droidkiln-vm link 2")).toMatch(
      /^https:\/\/2\.android\.test\/vnc\.html#code=/,
    );
    const open = await machine.sh(
      "ss -Hlntu | awk '{print $5}' | grep -v '^127' | sed 's/.*://' | sort -u",
    );
    expect(open.split("\n")).toEqual(["22", "443"]);
    expect(await machine.sh("systemctl is-enabled caddy; true")).toBe("disabled");
    expect(await machine.sh("systemd-analyze verify /etc/systemd/system/android-* 2>&1")).toBe("");
  });

  it("answers a device's DNS from a resolver on the host's loopback", async () => {
    const resolver = `const socket = dgram.createSocket("udp4").bind(53, "127.0.0.53");
      socket.on("message", (query, { port, address }) => {
        const question = query.subarray(12, query.indexOf(0, 12) + 5);
        const answer = Buffer.from("c00c000100010000003c0004c0000207", "hex");
        const head = Buffer.from("81800001000100000000", "hex");
        socket.send(Buffer.concat([query.subarray(0, 2), head, question, answer]), port, address);
      })`;
    await machine.sh(`systemd-run --unit=resolver --expand-environment=no node -e "$1"`, resolver);
    onTestFinished(async () => void (await machine.sh("systemctl stop resolver")));
    const ask = "nsenter --net --mount --target $1 getent ahostsv4 shop.test";
    const pid = await mainPid("android-device@1");
    await expect.poll(() => machine.sh(ask, pid), slowly).toContain("192.0.2.7");
  });

  it.each(["device", "network", "xvfb"])("replaces a device whose %s is killed", async (name) => {
    const [before, sibling] = [
      await mainPid("android-device@1"),
      await mainPid("android-device@2"),
    ];
    await machine.sh("kill -KILL $1", await mainPid(`android-${name}@1`));
    await expect.poll(() => mainPid("android-device@1"), patiently).not.toBe(before);
    await expect.poll(states, patiently).toEqual(["ready", "ready"]);
    const greeting = `node -e 'net.connect("/run/droidkiln/1/sockets/vnc.sock").once("data", (text) => process.exit(+!/^RFB/.test(text)))'`;
    await machine.sh(greeting);
    expect(await mainPid("android-device@2")).toBe(sibling);
  });

  it("names a mistake in the settings, and lets the devices run on", async () => {
    const edit = `cp /etc/droidkiln/vm.json /root; echo '{"device": 3}' > /etc/droidkiln/vm.json
      droidkiln-vm apply; cp /root/vm.json /etc/droidkiln`;
    expect(await machine.sh(edit)).toMatch(/"device" is unknown.*devices[^]*\[VM_SETTINGS\]/);
    expect(await states()).toEqual(["ready", "ready"]);
  });

  it("stops a persistent device in order, and installs no new image over its data", async () => {
    await configureVm(machine.ssh, { persistent: true });
    await machine.sh("systemctl restart android-device@1");
    expect(await machine.sh("journalctl -o cat -u android-device@1 | tail -30")).toContain(
      "stopped cleanly",
    );
    writeFiles(project.cwd, { "phone.yaml": { ...phone, name: "other" } });
    const { stderr } = await build();
    expect(stderr).toContain("[STATE_MISMATCH]");
    expect(await states()).toEqual(["ready"]);
    await droidkilnJson(
      ["destroy", "phone.yaml", "--target=kvm-vm", ...sshFlags(machine)],
      project,
    );
    expect(await states()).toEqual(["ready"]);
  });

  it("is left with all that is the user's after `pulumi destroy`", async () => {
    await project.pulumi("destroy", "--yes", "--skip-preview");
    const ours = `systemctl list-units --no-legend 'android-*'
      find /etc/systemd/system /etc/droidkiln* -name '*android*' -o -name '*droidkiln*' 2>/dev/null
      find /var/lib/droidkiln/stages /var/lib/droidkiln/images -mindepth 1 -maxdepth 1`;
    expect(await machine.sh(ours)).toBe("");
    expect(await machine.sh("cat /var/log/mine.log /etc/ssh/ssh_host_ed25519_key.pub")).toBe(
      `mine\n${machine.ssh.hostKey}`,
    );
  });

  it("installs on the machine that builds, through sudo, with stages from a cache", async () => {
    const words = [
      ...[`PATH=${process.env.PATH}`, `DROIDKILN_MIRROR=${machine.mirrors}`],
      ...[
        "PULUMI_SKIP_UPDATE_CHECK=true",
        "node",
        packagePath("dist/droidkiln.js"),
        "build",
        "phone.yaml",
      ],
      ...[
        "--target=kvm-vm",
        "--accept-license=android-sdk-license",
        "--cache-from=/srv/stage cache",
      ],
    ];
    const script = `chmod 755 /root && cd ~admin && cp "$1" . && shift && runuser -u admin -- env HOME=$PWD "$@" 2>&1`;
    const output = await machine.sh(script, join(shared, "phone.yaml"), ...words);
    expect(output).toMatch(/first-boot +restoring from/);
    expect(await states()).toEqual(["ready"]);
    expect(await machine.sh("systemctl list-units --no-legend 'android-x*'")).toBe("");
  });
});
