// SIGKILL on the kvm-vm target: in every stage on a host over SSH, and in every step at a provider.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../schemas/package-root.ts";
import { listVmDevices } from "../../stacks/targets/vm-control.ts";
import { fileCloudProject, UP } from "../support/file-cloud/project.ts";
import { during, endOf, killRepeatedly } from "../support/kills.ts";
import { canRunMachines, startMachine } from "../support/machine.ts";
import { droidkilnJson, scratchFolder, writeFiles } from "../support/project.ts";
import { phone, sshFlags } from "../support/vm-project.ts";

it.skipIf(!canRunMachines)(
  "installs on a host after each kill (needs root for nspawn)",
  async () => {
    const machine = await startMachine();
    onTestFinished(() => machine.close(), 120_000);
    const cwd = writeFiles(scratchFolder(), { "a.yaml": { ...phone, timezone: "Asia/Tokyo" } });
    const options = {
      cwd,
      env: { DROIDKILN_MIRROR: machine.mirrors, DROIDKILN_HOME: join(cwd, "home") },
    };
    const place = ["a.yaml", "--target=kvm-vm", ...sshFlags(machine)];
    const build = ["build", ...place, "--accept-license=android-sdk-license"];
    const images = () => machine.sh("ls /var/lib/droidkiln/images || true");
    await killRepeatedly({
      ...options,
      command: [process.execPath, packagePath("dist/droidkiln.cjs"), ...build],
      async afterKill(output) {
        if (!endOf("snapshot").test(output)) expect(await images()).toBe("");
      },
      moments: [
        // Node and the runtime are put on the host.
        { cue: /will run/, withinMs: 1000 },
        { cue: /will run/, withinMs: 3000, until: endOf("system-packages") },
        during("system-packages", "reading apt's sources", 2000),
        during("android-sdk", endOf("system-packages"), 2000),
        during("virtual-device", endOf("android-sdk"), 1500),
        during("first-boot", "started Android Emulator", 2000),
        during("customization", endOf("first-boot"), 3000),
        during("snapshot", endOf("customization"), 3000),
        during("verification", endOf("snapshot"), 3000),
        during("installation", endOf("verification"), 3000),
      ],
    });
    const { image } = await droidkilnJson(build, options);
    expect(await images()).toBe(image);
    expect(await listVmDevices(machine.ssh)).toMatchObject([{ state: "ready" }]);
    await droidkilnJson(["destroy", ...place], options);
    expect(await machine.sh("systemctl list-units --no-legend 'droidkiln*.service'")).toBe("");
    expect(await machine.sh("find /var/lib/droidkiln -path '*/claims/*'")).toBe("");
  },
);

it("makes a provider's image after each kill of plain `pulumi up`", async () => {
  const project = await fileCloudProject();
  const stacks = join(project.cwd, "state/.pulumi/stacks/droidkiln-vm");
  const journal = () => readFileSync(join(project.cloud, "journal"), "utf8");
  const driverFile = join(project.cloud, "driver.pid");
  /** The journal counts from when this run's driver has taken over from the last one's. */
  let start: number | undefined;
  function log(output: string) {
    if (existsSync(driverFile)) start ??= journal().length;
    return start === undefined ? output : journal().slice(start);
  }
  /** What the cloud was being asked for as its Pulumi died. No state holds it, and the cloud ends a VM. */
  const unrecorded: string[] = [];
  const after = (cue: RegExp, until: RegExp) => ({ cue, withinMs: 2000, until });
  await killRepeatedly({
    ...project.options,
    command: ["pulumi", ...UP, "--non-interactive"],
    log,
    // The driver removes the builder first.
    orphanMs: 120_000,
    async afterKill(_output, wholeTree) {
      for (const name of wholeTree ? readdirSync(stacks) : []) {
        if (!name.endsWith(".json")) continue;
        const { latest } = JSON.parse(readFileSync(join(stacks, name), "utf8")).checkpoint;
        for (const { type, resource } of latest?.pending_operations ?? [])
          if (type === "creating") unrecorded.push(resource.urn.split("::").at(-1));
      }
      const listed = await droidkilnJson(["images"], project.options);
      const finished = listed.filter(({ name }) => name === "shop");
      if (!/^verify/m.test(journal())) expect(finished).toEqual([]);
      start = undefined;
      rmSync(driverFile, { force: true });
    },
    moments: [
      { cue: /make droidkiln-first-boot/, withinMs: 100 },
      after(/make droidkiln-first-boot/, /scrub/),
      { cue: /will run/, withinMs: 3000, until: /make/ },
      { cue: /scrub first-boot/, withinMs: 1500 },
      after(/make droidkiln-builder/, /scrub final/),
      after(/scrub final/, /make droidkiln-candidate/),
      after(/stages all/, /make droidkiln-candidate/),
      after(/make droidkiln-candidate/, /make droidkiln-check/),
      { cue: /make droidkiln-check/, withinMs: 50 },
      // Last, because the image may get its name all the same.
      after(/verify/, /make (?!droidkiln-)/),
    ],
  });
  await project.pulumi(...UP);
  expect(await project.pulumi("stack", "output", "location")).toMatch(/^files\/.*shop/m);
  expect(project.builderStacks()).toEqual([]);
  const passing = [...project.vms(), ...readdirSync(join(project.cloud, "images"))].filter((name) =>
    /^droidkiln-(candidate|check|builder|first-boot)-\w{8}$/.test(name),
  );
  expect(unrecorded).toEqual(expect.arrayContaining(passing));
});
