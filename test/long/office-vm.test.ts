// A kvm-vm host behind the spec's proxy and CA, whose one disk fills. The tests tell one story, in order.
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { MIB } from "../../schemas/sizes.ts";
import { listVmDevices } from "../../stacks/targets/vm-control.ts";
import { APT_ORIGIN } from "../support/debian-root.ts";
import { droidkilnUntil, expectFullDisk } from "../support/full-disk.ts";
import { canRunMachines, startMachine, type TestMachine } from "../support/machine.ts";
import { privateMounts, type PrivateMounts } from "../support/mounts.ts";
import { googleOrigin, startOfficeNetwork } from "../support/office-network.ts";
import { scratchFolder, writeFiles } from "../support/project.ts";
import { phone, sshFlags } from "../support/vm-project.ts";

const HINT = "Free some space on 127.0.0.1, or mount a larger disk at /var/lib/droidkiln.";

describe.skipIf(!canRunMachines)("a host in an office (needs root for nspawn)", () => {
  const cwd = scratchFolder();
  let mounts: PrivateMounts;
  let machine: TestMachine;
  let office: Awaited<ReturnType<typeof startOfficeNetwork>>;

  function build(cue?: RegExp, act?: () => Promise<unknown>) {
    const env = {
      DROIDKILN_HOME: join(cwd, "home"),
      DROIDKILN_MIRROR: `${APT_ORIGIN}=https://apt.invalid`,
    };
    const flags = ["--target=kvm-vm", "--accept-license=android-sdk-license", ...sshFlags(machine)];
    return droidkilnUntil(["build", "a.yaml", ...flags], { cwd, env, cue, act });
  }
  const isRefused = async (...how: Parameters<typeof build>) =>
    expectFullDisk(await build(...how), HINT);

  beforeAll(async () => {
    mounts = await privateMounts();
    machine = await startMachine({ mounts });
    const origins = { ...googleOrigin(), "apt.invalid": machine.apt.url };
    office = await startOfficeNetwork(origins, machine.outside);
    const network = { proxy: office.address, certificates: ["ca.pem"] };
    writeFiles(cwd, { "a.yaml": { ...phone, network }, "ca.pem": office.authority });
  });
  afterEach(() => machine.room.empty());
  afterAll(async () => {
    office.close();
    await machine.close();
    mounts.close();
  });

  it("puts the host's own proxy before the spec's, though sudo drops it", async () => {
    await machine.sh(`echo 'HTTPS_PROXY="http://127.0.0.1:9"' > /etc/environment`);
    const { output } = await build().finally(() => machine.sh("rm /etc/environment"));
    expect(output).toMatch(/Could not connect to 127\.0\.0\.1:9 [^]*\[PACKAGES_FAILED\]/);
  });

  it("says so when the disk is full from the start, or has no room for Node", async () => {
    for (const bytes of [0, MIB]) {
      await machine.room.leave(bytes);
      await isRefused();
    }
  });

  it("says so when the disk fills under dpkg", async () => {
    // Between unpacking a package and setting it up, it leaves room for dpkg's journal but not its status.
    const hook = `post-invoke=[ $DPKG_HOOK_ACTION != unpack ] || [ ! -e /usr/bin/pasta ] || { cat /dev/zero > /filler; truncate -s -64K /filler; }`;
    await machine.sh('echo "$1" > /etc/dpkg/dpkg.cfg.d/fill', hook);
    await machine.room.leave(200 * MIB);
    await isRefused();
    await machine.sh("rm /filler /etc/dpkg/dpkg.cfg.d/fill");
    expect(await machine.sh("apt-get --yes install 2>&1; true")).toMatch(/dpkg was interrupted/);
  });

  it("finishes apt's work, and says so when the disk fills under the emulator", async () => {
    await isRefused(/first-boot +started Android Emulator/, () => machine.room.leave(0));
    expect(await machine.sh("dpkg --audit; ls /var/lib/droidkiln/work")).toBe("");
    const urls = office.requests.map(({ url }) => url).join();
    for (const part of ["/nodejs_", "/passt_", "/emulator-linux"]) expect(urls).toContain(part);
  });

  it("writes no half unit when only their folder has no room", async () => {
    const units = "/etc/systemd/system";
    await machine.sh(`cp -a ${units} /run/units && mount -t tmpfs -o size=1M tmpfs ${units}
      cp -a /run/units/. ${units}; cat /dev/zero > ${units}/filler; true`);
    expect(await isRefused()).toMatch(/^android-sdk +cached[^]*^verification +done/m);
    await machine.sh(`rm ${units}/filler`);
  });

  it("is installed once there is room", async () => {
    const { status, output } = await build();
    expect(status, output).toBe(0);
    expect(output).toMatch(/^verification +cached/m);
    expect(await listVmDevices(machine.ssh)).toMatchObject([{ state: "ready" }]);
    expect(office.requests.filter(({ url }) => url.endsWith(".zip"))).toHaveLength(3);
  });
});
