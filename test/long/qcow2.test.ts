// The qcow2 provider with real QEMU, cloud-init, sshd and systemd. The tests tell one story, in order.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { qcow2Resources } from "../../runtime/qcow2/resources.ts";
import { sha256OfFile } from "../../schemas/hash.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { cachePath } from "../../scripts/setup/cache.ts";
import { newKeyPair } from "../../stacks/providers/keys.ts";
import { rootShell } from "../../stacks/targets/root-shell.ts";
import { resolveSsh } from "../../stacks/targets/ssh-settings.ts";
import { listVmDevices } from "../../stacks/targets/vm-control.ts";
import { makeApk } from "../stand-in/android/apk.ts";
import { startMirror, type Mirror } from "../stand-in/mirror.ts";
import { buildCloudDisk, canMakeCloudDisk } from "../support/cloud-disk.ts";
import { APT_ORIGIN } from "../support/debian-root.ts";
import { droidkilnJson, scratchFolder, writeFiles } from "../support/project.ts";
import { ownProjectFile, runPulumi, shipped } from "../support/pulumi.ts";
import { phone } from "../support/vm-project.ts";

const BASE = "https://disks.stand-in.invalid/debian.qcow2";
const BUILD = [
  "build",
  "shop.yaml",
  "--target=kvm-vm",
  "--provider=qcow2",
  "--accept-license=android-sdk-license",
];
const patiently = { timeout: 20 * 60_000, interval: 5000 };
const cwd = scratchFolder();
const home = join(cwd, "home");
const spec = {
  ...phone,
  name: "shop",
  cores: 1,
  memory: "2G",
  apps: ["shop.apk"],
  emulator: { flags: ["-no-accel"] },
};

let mirror: Mirror;
let options: { cwd: string; env: NodeJS.ProcessEnv };
let disk: string;

const pulumi = async (...args: string[]) =>
  (await runPulumi([...args, "--stack=qcow2"], options)).output;

const namesIn = (folder: string) => readdirSync(join(home, "vm", folder)).sort();

/** Starts a VM as any hypervisor would: it is given a login key, and nothing of droidkiln's. */
async function bootFromDisk(name: string) {
  const folder = join(cwd, name);
  const { publicKey, privateKey } = await newKeyPair();
  const user = { name: "user", sudo: "ALL=(ALL) NOPASSWD:ALL", ssh_authorized_keys: [publicKey] };
  await qcow2Resources.folder.create({ folder });
  onTestFinished(() => qcow2Resources.folder.delete({ folder }));
  const port = await qcow2Resources.vm.create({
    ...{ folder, name, image: disk, base: { source: disk }, lifetimeSeconds: 3600 },
    ...{ cores: 2, memoryMib: 4096, diskGib: 1 },
    userData: `#cloud-config\n${JSON.stringify({ users: [user] })}`,
  });
  const screen = () => readFileSync(join(folder, "console.log"), "utf8");
  await expect.poll(screen, patiently).toMatch(/Cloud-init .* finished/);
  const [hostKey] = /ssh-ed25519 [\w+/]{68}/.exec(screen().split("BEGIN SSH HOST KEY KEYS")[1]);
  const ssh = { host: `user@127.0.0.1:${port}`, hostKey, privateKey };
  await expect.poll(async () => (await listVmDevices(ssh))[0].state, patiently).toBe("ready");
  const [{ token }] = await listVmDevices(ssh);
  const { exec } = rootShell(resolveSsh(ssh));
  const get = "fetch(process.argv[1]).then((answer) => console.log(answer.status))";
  expect(await exec(["node", "-e", get, "http://127.0.0.1:6080/health"])).toBe("200\n");
  const logins = await exec(["find", "/home", "/root", "-name", "authorized_keys", "-size", "+0"]);
  expect(logins).toBe("/home/user/.ssh/authorized_keys\n");
  return { token, hostKey, machineId: await exec(["cat", "/etc/machine-id"]) };
}

// mmdebstrap makes the base disk, for x86-64, as root.
describe.skipIf(!canMakeCloudDisk)("the qcow2 provider", () => {
  beforeAll(async () => {
    const base = await buildCloudDisk(cachePath());
    mirror = await startMirror({ "/debian.qcow2": base.disk, "/apt": base.repository });
    const mirrors = `${BASE}=${mirror.url}/debian.qcow2 ${APT_ORIGIN}=${mirror.url}/apt`;
    const env = {
      DROIDKILN_HOME: home,
      DROIDKILN_MIRROR: `${mirrors} ${process.env.DROIDKILN_MIRROR}`,
      PULUMI_BACKEND_URL: `file://${encodeURI(cwd)}`,
    };
    options = { cwd, env };
    const { config } = shipped("stacks/Pulumi.qcow2.yaml");
    const own = {
      "droidkiln:spec": "shop.yaml",
      "droidkiln:acceptLicenses": "android-sdk-license",
    };
    writeFiles(cwd, {
      "Pulumi.yaml": ownProjectFile(),
      "stacks/Pulumi.qcow2.yaml": { config: { ...config, ...own, "droidkiln:bootTimeout": "20m" } },
      "shop.yaml": spec,
      "shop.apk": makeApk({ package: "com.example.shop", versionCode: 1 }),
    });
    const { lock } = await droidkilnJson(["lock", "shop.yaml", "--base-disk", BASE], options);
    expect(lock.baseDisk).toEqual({ image: BASE, digest: `sha256:${sha256OfFile(base.disk)}` });
    await pulumi("stack", "init");
  });
  afterAll(() => mirror.close());

  it("removes its VM when `droidkiln build` is interrupted", async () => {
    const settings = { cwd, env: { ...process.env, ...options.env } };
    const words = [packagePath("dist/droidkiln.js"), ...BUILD];
    const child = spawn(process.execPath, words, settings);
    let output = "";
    child.stderr.on("data", (chunk) => (output += chunk));
    await expect
      .poll(() => output, { ...patiently, interval: 200 })
      .toMatch(/waiting for SSH|error/);
    const pid = readFileSync(join(home, "vm/machines", namesIn("machines")[0], "qemu.pid"), "utf8");
    child.kill("SIGINT");
    await once(child, "close");
    expect(output).toContain("[CANCELLED]");
    expect(namesIn("machines")).toEqual([]);
    expect(existsSync(`/proc/${pid.trim()}`)).toBe(false);
  });

  it("builds a disk with plain `pulumi up`, and leaves no VM", async () => {
    await pulumi("up", "--yes", "--skip-preview");
    const outputs = JSON.parse(/\{[^]*\}/.exec(await pulumi("stack", "output", "--json"))[0]);
    disk = outputs.location;
    expect(disk).toBe(join(home, "vm/disks", `${outputs.imageId}.qcow2`));
    expect(namesIn("machines")).toEqual([]);
    expect(namesIn("disks")).toEqual([
      expect.stringMatching(/^droidkiln-first-boot-/),
      `${outputs.imageId}.qcow2`,
    ]);
  }, 7_200_000);

  it("makes no builder again, whichever way it is run", async () => {
    await pulumi("up", "--yes", "--skip-preview", "--expect-no-changes");
    const built = await droidkilnJson(BUILD, options);
    expect(built).toMatchObject({
      location: disk,
      stages: [{ stage: "builder", status: "cached" }],
    });
    const [listed] = await droidkilnJson(["images"], options);
    expect(listed).toMatchObject({ id: built.image, name: "shop", android: "15", location: disk });
  });

  it("gives two VMs from the disk a ready device and an identity each", async () => {
    const [one, two] = await Promise.all(["one", "two"].map(bootFromDisk));
    for (const part of ["token", "hostKey", "machineId"]) {
      expect(one[part].length).toBeGreaterThan(15);
      expect(one[part]).not.toBe(two[part]);
    }
  });

  it("prunes the disks only once no stack names them", async () => {
    await pulumi("destroy", "--yes");
    await droidkilnJson(["prune"], options);
    expect(existsSync(disk)).toBe(true);
    await droidkilnJson(["destroy", "shop.yaml", "--provider=qcow2"], options);
    await droidkilnJson(["prune"], options);
    expect(namesIn("disks")).toEqual([]);
  });
});
