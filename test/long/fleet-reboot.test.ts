// Fleets of bundles on a machine of the test's own, with real systemd, which is then booted again.
import { readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openFleet } from "../../runtime/client/fleet.ts";
import { cachePath } from "../../scripts/setup/cache.ts";
import { buildVmRoot } from "../support/debian-root.ts";
import { allFree, fleetProject } from "../support/fleet.ts";
import { canRunMachines, startMachine } from "../support/machine.ts";
import { onRealAndroid } from "../support/project.ts";
import { warmEmulatorImage } from "../support/warm.ts";

const UNITS = "find /etc/systemd /home -name 'droidkiln-fleet-*' | wc -l";
/** What libpam-systemd does on any server. The machine's root is too small to have it. */
const AS_PAM = {
  path: "/etc/systemd/system/user@.service.d/runtime.conf",
  content: "[Service]\nEnvironment=XDG_RUNTIME_DIR=/run/user/%i\n",
  mode: "0644",
};
const NOTE = "/data/local/tmp/note";

describe.skipIf(onRealAndroid || !canRunMachines)("a host's reboot (needs root)", () => {
  it("brings back root's fleet and a user's", async () => {
    vi.stubEnv("ANDROID_EMULATOR_KVM_DEVICE", "/dev/null");
    const [image, { repository }] = [await warmEmulatorImage(), await buildVmRoot(cachePath())];
    const first = await startMachine({ shared: [repository], files: [AS_PAM] });
    onTestFinished(() => first.close());
    await first.sh(
      `dpkg -i "$1"/nodejs_*.deb; usermod -aG kvm admin
      cp -r ~admin/.ssh /root/; chown -R admin: ~admin/.ssh`,
      repository,
    );
    const fleetOf = async (user: string, home: string) => {
      const project = await fleetProject();
      const ssh = { ...first.ssh, host: first.ssh.host.replace("admin", user), home };
      const up = (startAtBoot: boolean) => {
        const hosts = [{ ssh, address: first.address, overcommit: 8, startAtBoot }];
        return project.up({ image, count: 1, hosts });
      };
      return { ...project, up };
    };
    const root = await fleetOf("root", `/root/it's "100%n" $HOME ä`);
    const user = await fleetOf("admin", "/home/admin/.droidkiln");

    await root.up(true);
    expect(await first.sh(UNITS)).toBe("2");
    await root.up(false);
    expect(await first.sh(UNITS)).toBe("0");
    await root.up(true);
    await root.pulumi("destroy", "--yes", "--skip-preview");
    expect(await first.sh(UNITS)).toBe("0");
    await root.up(true);
    // The machine has no polkit, through which a user could do it alone.
    await user.up(true);
    expect(await user.pulumi("stack", "export", "--show-secrets")).toContain(
      "root must first run `loginctl enable-linger admin`",
    );
    expect(await first.sh(UNITS)).toBe("2");
    // logind answers no process from outside the machine's control groups.
    await first.sh("systemd-run --wait loginctl enable-linger admin");
    await user.up(true);
    expect(await first.sh(UNITS)).toBe("4");

    const held = await (await openFleet(root.file)).acquire({ autoRenew: false });
    await held.shell(`touch ${NOTE}; sync`);
    await first.stop();
    const second = await startMachine({ disk: first.disk });
    onTestFinished(() => second.close());
    for (const { file } of [root, user]) {
      const text = readFileSync(file, "utf8");
      const fleet = await openFleet(text.replace(`"${first.address}"`, `"${second.address}"`));
      await allFree(fleet, 1);
      await using device = await fleet.acquire();
      expect(await device.shell(`test -e ${NOTE}`)).toMatchObject({ status: 1 });
    }
    expect(await second.sh("systemctl list-units --failed --no-legend 'droidkiln*'")).toBe("");
  });
});
