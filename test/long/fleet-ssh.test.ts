// A fleet on this machine and on an SSH host, with a real sshd. The tests tell one story, in order.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { openFleet } from "../../runtime/client/fleet.ts";
import { machineFiles } from "../../runtime/engines/machine-files.ts";
import { linkTree, writeJson } from "../../runtime/host/files.ts";
import { readManifest } from "../../runtime/provision/images.ts";
import { recordContents } from "../../runtime/provision/store/contents.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { allFree, fleetProject, patiently, type FleetProject } from "../support/fleet.ts";
import {
  baseSpec,
  bootTimeout,
  droidkiln,
  droidkilnJson,
  execute,
  scratchFolder,
  sharedImage,
  writeFiles,
} from "../support/project.ts";
import { startSshd, type Sshd } from "../support/sshd.ts";

const farHome = join(scratchFolder(), "home");
let project: FleetProject;
let sshd: Sshd;
let image: string;
let hosts: object[];
let ownKeys: string;

const authorizedKeysFile = () => `${sshd.privateKeyPath}.pub`;
const pids = () => [project.serverPid("ci-1"), project.serverPid("ci-far-1", farHome)];
const images = async () =>
  (await (await openFleet(project.file)).status()).map((each) => each.image);

/** The same disks under another id, which saves a build. QEMU gets `flags`. */
async function variant(id: string, flags: string[] = []) {
  const folder = join(scratchFolder(), id);
  await linkTree(image, folder);
  const manifest = readManifest(image);
  const machine = { ...manifest.machine, flags };
  await writeJson(join(folder, machineFiles.definition), machine);
  await writeJson(join(folder, "manifest.json"), { ...manifest, id, machine });
  await recordContents(folder);
  return folder;
}

beforeAll(async () => {
  [project, sshd, { location: image }] = await Promise.all([
    fleetProject(),
    startSshd(),
    sharedImage(),
  ]);
  const { user, host, port, hostKey, privateKey } = sshd;
  const ssh = { host: `${user}@${host}:${port}`, hostKey, privateKey, home: farHome };
  // Jobs reach this machine by its name, over TLS.
  hosts = [
    { address: "localhost" },
    { ssh, name: "far", authorizedKeysFile: authorizedKeysFile() },
  ];
  ownKeys = readFileSync(authorizedKeysFile(), "utf8");
});
afterAll(async () => {
  await project.close();
  await sshd.stop();
});

it("starts nothing anywhere if one host lacks the room", async () => {
  const { status, output } = await project.tryUp({
    image,
    count: 1000,
    hosts: [{ count: 1 }, hosts[1]],
  });
  expect(status).not.toBe(0);
  expect(output).toMatch(
    /On far: The host has room for \d+ devices, not 999[^]*\[FLEET_TOO_LARGE\]/,
  );
  expect([farHome, join(project.home, "devices")].filter(existsSync)).toEqual([]);
});

it("sends the image, and then has nothing to do", async () => {
  await project.up({ image, count: 2, hosts });
  await allFree(await openFleet(project.file), 2);
  expect(readdirSync(join(farHome, "uploads"))).toEqual([]);
  await project.up({ image, count: 2, hosts }, "--expect-no-changes");
  await project.pulumi("preview", "--expect-no-changes");
});

it("lets a job that has only the connection file lease over SSH and over TLS", async () => {
  const connection = JSON.parse((await project.outputs()).connection);
  expect(connection.devices).toMatchObject([{ host: "localhost" }, { ssh: { port: sshd.port } }]);
  const cwd = writeFiles(scratchFolder(), { sent: Buffer.alloc(3_000_000, "abc") });
  const line = `adb push sent /data/local/tmp/ && adb pull /data/local/tmp/sent back && cmp sent back &&
    node '${packagePath("dist/droidkiln.js")}' shell 'wc -c < /data/local/tmp/sent' && rm back`;
  for (const device of connection.devices) {
    const env = {
      DROIDKILN_HOME: join(cwd, "home"),
      DROIDKILN_FLEET: JSON.stringify({ ...connection, devices: [device] }),
    };
    const { status, stdout, output } = await droidkiln(["run", "--", "sh", "-c", line], {
      cwd,
      env,
    });
    expect(status, output).toBe(0);
    expect(output).toContain(`Running on ${device.name}.`);
    expect(stdout).toMatch(/^3000000$/m);
  }
});

it("gives that file's SSH key no shell, no forwarding and no other port", async () => {
  const connection = JSON.parse(readFileSync(project.file, "utf8"));
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "key"), connection.sshPrivateKey, { mode: 0o600 });
  writeFiles(cwd, { known: `[${sshd.host}]:${sshd.port} ${sshd.hostKey}\n` });
  const settings = [
    "BatchMode=yes",
    "IdentitiesOnly=yes",
    "UserKnownHostsFile=known",
    "ExitOnForwardFailure=yes",
  ];
  const login = [
    "-F",
    "none",
    "-i",
    "key",
    "-p",
    String(sshd.port),
    "-l",
    sshd.user,
    ...settings.map((each) => `-o${each}`),
  ];
  const ssh = (flags: string[], ...command: string[]) =>
    execute("ssh", [...login, ...flags, sshd.host, ...command], { cwd });
  expect((await ssh([], "echo a shell")).stdout).toBe("droidkiln relay 1\n");
  const [near, far] = connection.devices;
  expect((await ssh(["-W", `127.0.0.1:${far.port}`])).stderr).toContain(
    "administratively prohibited",
  );
  expect((await ssh(["-R", `0:127.0.0.1:${far.port}`])).stderr).toContain(
    "remote port forwarding failed",
  );
  const astray = await openFleet(
    JSON.stringify({ ...connection, devices: [{ ...far, port: near.port }] }),
  );
  expect(await astray.status()).toMatchObject([
    { state: "unreachable", problem: expect.stringContaining("no such device") },
  ]);
});

it("keeps its image from prune", async () => {
  const { inUse } = await droidkilnJson(["prune", "--all"], {
    env: { DROIDKILN_HOME: farHome, DOCKER_HOST: "unix:///none" },
  });
  expect(readdirSync(join(farHome, "images"))).toEqual([readManifest(image).id]);
  expect(inUse).toEqual([`images/${readManifest(image).id}`]);
});

it("stops a new image at the first device that fails", async () => {
  const [, far] = pids();
  const broken = await variant("broken-0123456789ab", ["-no-such-flag"]);
  const { status, output } = await project.tryUp({ image: broken, count: 2, hosts });
  expect(status).not.toBe(0);
  expect(output).toMatch(
    /ci-1 failed with broken-0123456789ab[^]*no-such-flag[^]*no more were replaced/,
  );
  expect(await images()).toEqual(Array(2).fill(readManifest(image).id));
  expect(pids()[1]).toBe(far);
});

it("rolls a new image out once a lease is over, and the connection file stays good", async () => {
  const [connection, old] = [readFileSync(project.file, "utf8"), readManifest(image).id];
  const parsed = JSON.parse(connection);
  const held = await (
    await openFleet(JSON.stringify({ ...parsed, devices: parsed.devices.slice(1) }))
  ).acquire();
  image = await variant("next-0123456789ab");
  const rollout = project.up({ image, count: 2, hosts });
  await expect.poll(images, patiently).toEqual(["next-0123456789ab", old]);
  await allFree(
    await openFleet(JSON.stringify({ ...parsed, devices: parsed.devices.slice(0, 1) })),
    1,
  );
  expect(await held.shell("true")).toMatchObject({ status: 0 });
  await held.release();
  await rollout;
  expect(await images()).toEqual(Array(2).fill("next-0123456789ab"));
  expect(readFileSync(project.file, "utf8")).toBe(connection);
  expect(readdirSync(join(farHome, "images"))).toEqual(["next-0123456789ab"]);
});

it("comes back with `pulumi up` after its host has lost every process", async () => {
  const { pid } = JSON.parse(
    readFileSync(join(farHome, "fleets/ci/keeper.log"), "utf8")
      .trim()
      .split("\n")
      .findLast((line) => line.includes("keeper_started")),
  );
  const [near, far] = pids();
  for (const each of [pid, far]) process.kill(each, "SIGKILL");
  await project.up({ image, count: 2, hosts });
  await allFree(await openFleet(project.file), 2);
  expect(pids()[0]).toBe(near);
});

it("shrinks, and is destroyed without a trace", async () => {
  await project.up({ image, count: 1, hosts });
  expect(readdirSync(join(farHome, "devices"))).toEqual([]);
  await allFree(await openFleet(project.file), 1);
  await project.pulumi("destroy", "--yes", "--skip-preview");
  expect(readFileSync(authorizedKeysFile(), "utf8")).toBe(ownKeys);
  expect(
    ["fleets", "images", "claims"].flatMap((name) => readdirSync(join(farHome, name))),
  ).toEqual([]);
});

it("is made by the repository's own program, from stack config", async () => {
  const own = await fleetProject(
    { DROIDKILN_HOME: process.env.DROIDKILN_HOME },
    packagePath("dist/program.js"),
  );
  const config = {
    spec: baseSpec,
    bootTimeout,
    fleetCount: 1,
    fleetName: "nightly",
    fleetHosts: '[{"startAtBoot":false}]',
  };
  const pairs = Object.entries(config).flatMap(([key, value]) => [
    "--plaintext",
    `droidkiln:${key}=${value}`,
  ]);
  await own.pulumi("config", "set-all", ...pairs);
  try {
    await own.pulumi("preview");
    await own.up({});
    const { fleetConnection, imageId } = await own.outputs();
    expect(await (await openFleet(fleetConnection)).status()).toEqual([
      { name: "nightly-1", state: "free", image: imageId },
    ]);
    expect(await own.pulumi("stack", "export")).not.toContain(JSON.parse(fleetConnection).key);
  } finally {
    await own.close();
  }
});

it("runs a command on a device of its own, with no fleet", async () => {
  const { status, output } = await project.droidkiln(
    "run",
    `--image=${image}`,
    "--",
    "adb",
    "shell",
    "exit 3",
  );
  expect(status, output).toBe(3);
  const [kept] = readdirSync(join(project.cwd, "droidkiln-artifacts"));
  expect(readdirSync(join(project.cwd, "droidkiln-artifacts", kept))).toEqual([
    "logcat.txt",
    "screen.png",
  ]);
  expect(readdirSync(join(project.home, "devices"))).toEqual([]);
});
