// A fleet of systemd units, on a kvm-vm host that is reached over SSH with sudo.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { openFleet } from "../../runtime/client/fleet.ts";
import { allFree, fleetProject, patiently, type FleetProject } from "../support/fleet.ts";
import { canRunMachines, startMachine, type TestMachine } from "../support/machine.ts";
import { onRealAndroid } from "../support/project.ts";

const NOTE = "/data/local/tmp/note";

describe.skipIf(onRealAndroid || !canRunMachines)("a fleet on a kvm-vm host (needs root)", () => {
  let machine: TestMachine;
  let project: FleetProject;
  const imageWith = (timezone: string) => ({
    spec: {
      name: "phone",
      system: "system-images;android-35;google_apis;x86_64",
      memory: "1G",
      timezone,
    },
    ...{
      target: "kvm-vm",
      ssh: machine.ssh,
      acceptLicenses: ["android-sdk-license"],
      bootTimeout: "5m",
    },
  });

  beforeAll(async () => {
    machine = await startMachine();
    await machine.sh("chown -R admin: ~admin/.ssh");
    project = await fleetProject({ DROIDKILN_MIRROR: machine.mirrors });
  });
  afterAll(async () => {
    await project.close();
    await machine.close();
  });

  it("runs where its image was built, and gives clean devices over SSH", async () => {
    await project.up({ image: imageWith("Europe/Berlin"), count: 2 });
    const fleet = await openFleet(project.file);
    for (let lease = 0; lease < 3; lease++) {
      await using device = await fleet.acquire();
      expect(await device.shell(`test ! -e ${NOTE} && touch ${NOTE}`)).toMatchObject({ status: 0 });
    }
    await allFree(fleet, 2);
  });

  it("replaces one device at a time, and lets a holder finish", async () => {
    const fleet = await openFleet(project.file);
    const images = async () => new Set((await fleet.status()).flatMap(({ image }) => image ?? []));
    const [old] = await images();
    const both = await Promise.all([fleet.acquire(), fleet.acquire()]);
    const [first, second] = both.sort((a, b) => a.name.localeCompare(b.name));
    await first.release();
    const rollout = project.up({ image: imageWith("Asia/Tokyo"), count: 2 });
    await Promise.race([
      rollout,
      expect.poll(async () => (await images()).size, { ...patiently, interval: 2000 }).toBe(2),
    ]);
    expect(await second.shell("getprop persist.sys.timezone")).toMatchObject({
      stdout: "Europe/Berlin\n",
    });
    await second.release();
    await rollout;
    expect(await images()).not.toContain(old);
    await allFree(fleet, 2);
  });

  it("shrinks, and is destroyed", async () => {
    await project.up({ image: imageWith("Asia/Tokyo"), count: 1 });
    await allFree(await openFleet(project.file), 1);
    expect(await machine.sh("systemctl is-active android-device@2 || true")).toBe("inactive");
    await project.pulumi("destroy", "--yes", "--skip-preview");
    expect(await machine.sh("cat ~admin/.ssh/authorized_keys")).not.toContain("droidkiln-fleet");
  });
});
