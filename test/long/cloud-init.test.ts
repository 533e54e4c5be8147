import { join } from "shlex";
import { expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { cloudInit } from "../../stacks/providers/cloud-init.ts";
import { canRunMachines, startMachine } from "../support/machine.ts";
import { runWithMocks } from "../support/pulumi-mocks.ts";
import { vmRequest } from "../unit/clouds/samples.ts";

it.skipIf(!canRunMachines)(
  "arms a builder's timer from bootcmd, lets the boot go on, and powers off (needs root for nspawn)",
  async () => {
    const request = vmRequest({ lifetimeSeconds: 3600 });
    const { value } = await runWithMocks({}, () => cloudInit(request, { powerOffTimer: true }));
    // Ordered as Debian's cloud-init-network.service, which runs bootcmd and has no time limit.
    const unit = `[Unit]
DefaultDependencies=no
Before=sysinit.target
[Service]
Type=oneshot
RemainAfterExit=yes
TimeoutSec=15
ExecStart=${join(parse(value).bootcmd[0])}
`;
    const files = Object.entries({
      "bootcmd.service": unit,
      "sysinit.target.d/bootcmd.conf": "[Unit]\nWants=bootcmd.service\n",
    }).map(([name, content]) => ({ path: `/etc/systemd/system/${name}`, content, mode: "0644" }));
    const machine = await startMachine({ files });
    onTestFinished(() => machine.close());
    expect(await machine.sh("systemctl show --value -p Result bootcmd")).toBe("success");
    const timer = await machine.sh("systemctl show --value -p Id --state=waiting 'run-*.timer'");
    expect(await machine.sh('systemctl show -p TimersMonotonic "$1"', timer)).toContain(
      "OnBootUSec=1h",
    );
    await machine.sh('systemctl start --no-block "$1"', timer.replace(/timer$/, "service"));
    await expect.poll(() => machine.sh("true").catch(() => "off"), { timeout: 60_000 }).toBe("off");
  },
);
