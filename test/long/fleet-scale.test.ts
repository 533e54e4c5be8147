// 20 real QEMU clones and 100 leases from competing clients, while devices are killed.
// FLEET_CLONES and FLEET_LEASES make it smaller.
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { connectAdb } from "../../runtime/android/adb-connection.ts";
import { openFleet, type Fleet, type LeasedDevice } from "../../runtime/client/fleet.ts";
import { listen } from "../../runtime/server/addresses.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { allFree, fleetProject, patiently, type FleetProject } from "../support/fleet.ts";
import { sharedImage } from "../support/project.ts";
import { background } from "../unit/server/support.ts";

const count = Number(process.env.FLEET_CLONES ?? 20);
const leases = Number(process.env.FLEET_LEASES ?? 100);
const FOLDERS = ["/data/local/tmp", "/sdcard"];
const slow = { timeoutMs: 300_000 };
let project: FleetProject;
let fleet: Fleet;
let image: string;

beforeAll(async () => {
  ({ location: image } = await sharedImage());
  project = await fleetProject();
  // Clones share their memory until they write to it.
  await project.up({ image, count, hosts: [{ overcommit: 8 }], batch: 10, bootTimeout: "30m" });
  fleet = await openFleet(project.file);
});
afterAll(() => project.close());

/** What is left by anyone. A holder's own mark is among it once it has written that. */
async function marksOn(device: LeasedDevice, own?: string) {
  const write = own ? FOLDERS.map((folder) => `touch ${folder}/mark-${own};`).join("") : "";
  const { stdout, status } = await device.shell({
    command: `${write} sync; ls ${FOLDERS.join(" ")}`,
    ...slow,
  });
  expect(status).toBe(0);
  return stdout.match(/(?<=^mark-).*/gm) ?? [];
}

it(`gives ${leases} leases, each to one holder and clean, and heals`, async () => {
  const holders = new Map<string, LeasedDevice>();
  const [killed, used] = [new Map<string, string>(), new Set<string>()];
  const tally = { begun: 0, done: 0 };
  const killAt = new Map(
    [0.1, 0.3, 0.5, 0.7].map((part, index) => [Math.ceil(leases * part), index]),
  );

  async function hold(device: LeasedDevice) {
    const earlier = holders.get(device.name);
    holders.set(device.name, device);
    // One who has not let go yet must have lost the device.
    if (earlier) await expect(earlier.renew()).rejects.toMatchObject({ code: "LEASE_LOST" });
    const own = randomUUID();
    expect(await marksOn(device)).toEqual([]);
    expect(await marksOn(device, own)).toEqual([own, own]);
    await sleep(Math.random() * 500);
    expect(await marksOn(device)).toEqual([own, own]);
    const kill = killAt.get(++tally.done);
    used.add(device.name);
    if (kill === undefined) return;
    // With its holder's marks on its disk.
    const victim = kill % 2 ? "server" : "engine";
    process.kill(
      victim === "server" ? project.serverPid(device.name) : project.enginePid(device.name),
      "SIGKILL",
    );
    killed.set(`${victim} ${kill}`, device.name);
    await expect.poll(() => device.signal.reason?.code, patiently).toBe("LEASE_LOST");
  }

  async function client(number: number) {
    const own = await openFleet(project.file);
    while (tally.begun++ < leases) {
      await using device = await own.acquire({ holder: `client ${number}`, timeoutMs: 1800_000 });
      await hold(device);
      if (holders.get(device.name) === device) holders.delete(device.name);
    }
  }

  const began = performance.now();
  await Promise.all(Array.from({ length: Math.ceil(count * 1.5) }, (_, number) => client(number)));
  await allFree(fleet, count);
  console.log(
    `${tally.done} leases of ${used.size} clones in ${Math.round((performance.now() - began) / 1000)} s`,
  );
  expect([tally.done, killed.size, used.size]).toEqual([leases, 4, count]);

  for (const [what, name] of killed) {
    const folder = what.startsWith("server")
      ? join(project.home, "failures")
      : join(project.stateOf(name), "failures");
    const kept = readdirSync(folder).filter(
      (each) => what.startsWith("engine") || each.startsWith(`${name}-`),
    );
    const consoles = kept.flatMap((each) =>
      ["serial.log", "engine/serial.log"].map((file) => join(folder, each, file)),
    );
    expect(consoles.filter(existsSync), what).not.toEqual([]);
  }
  const all = await Promise.all(Array.from({ length: count }, () => fleet.acquire()));
  expect(new Set(all.map(({ name }) => name)).size).toBe(count);
  for (const device of all) expect(await marksOn(device)).toEqual([]);
  await Promise.all(all.map((device) => device.release()));
});

/** An adb client's first packet. */
function adbGreeting() {
  const [payload, header] = [Buffer.from("host::\0"), Buffer.alloc(24)];
  const CNXN = 0x4e584e43;
  [CNXN, 0x01000000, 4096, payload.length, payload.reduce((a, b) => a + b), ~CNXN].forEach(
    (word, index) => header.writeUInt32LE(word >>> 0, 4 * index),
  );
  return Buffer.concat([header, payload]);
}

/** The TCP ports on which one of our processes listens. */
function portsOf(pid: number) {
  const sockets = readdirSync(`/proc/${pid}/fd`).map((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return "";
    }
  });
  const rows = readFileSync("/proc/net/tcp", "utf8")
    .split("\n")
    .map((row) => row.trim().split(/\s+/));
  return rows
    .filter((row) => row[3] === "0A" && sockets.includes(`socket:[${row[9]}]`))
    .map((row) => parseInt(row[1].split(":")[1], 16))
    .sort((a, b) => a - b);
}

it("lets no guest drive a sibling, though it reaches the host's loopback", async () => {
  await allFree(fleet, count);
  const job = background(
    process.execPath,
    [
      packagePath("dist/droidkiln.js"),
      "run",
      "--holder=sibling",
      "--",
      "sh",
      "-c",
      'echo "$ANDROID_ADB_SERVER_PORT $ANDROID_SERIAL"; exec sleep 3000',
    ],
    project.options,
  );
  await expect.poll(() => job.seen.stdout, patiently).toContain("\n");
  const [adbServer, adbDevice] = job.seen.stdout.replace("127.0.0.1:", "").split(" ").map(Number);
  const sibling = (await fleet.status()).find(({ holder }) => holder === "sibling").name;
  await using guest = await fleet.acquire();
  const ask = async (port: number, request: string | Buffer) => {
    const bytes = [...Buffer.from(request)]
      .map((byte) => `\\${byte.toString(8).padStart(3, "0")}`)
      .join("");
    const command = `(printf '${bytes}'; sleep 15) | toybox nc 10.0.2.2 ${port} | head -c 12`;
    return (await guest.shell({ command, ...slow })).stdout;
  };
  const http = (line: string) =>
    `${line} HTTP/1.1\r\nHost: x\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`;
  const open = createServer((socket) => socket.end("unguarded"));
  onTestFinished(() => void open.close());
  expect(await ask(await listen(open, "127.0.0.1", 0), "")).toBe("unguarded");

  const [plain, tls, ...otherServerPorts] = portsOf(project.serverPid(sibling));
  const [adbd, ...otherEnginePorts] = portsOf(project.enginePid(sibling));
  expect([otherServerPorts, otherEnginePorts]).toEqual([[], []]);
  const lines = ["actions/home", "lease/acquire", "lease/drain"].map((path) => `POST /api/${path}`);
  const [fromTls, fromAdbd, fromAdbServer, fromAdbDevice, ...fromServer] = await Promise.all([
    ask(tls, http("POST /api/actions/home")),
    ask(adbd, adbGreeting()),
    ask(adbServer, "000chost:version"),
    ask(adbDevice, adbGreeting()),
    ...[...lines, "GET /api/thumbnail"].map((line) => ask(plain, http(line))),
  ]);
  expect(fromServer).toEqual(Array(4).fill("HTTP/1.1 401"));
  expect(fromTls).not.toContain("HTTP");
  expect(fromAdbd).toMatch(/^AUTH/);
  // Each clone has a key of its own, so no signature for one opens another.
  const imageKey = readFileSync(join(image, "adbkey"), "utf8");
  await expect(connectAdb(adbd, imageKey, slow.timeoutMs)).rejects.toMatchObject({
    code: "ADB_UNAUTHORIZED",
  });
  expect([fromAdbServer, fromAdbDevice]).toEqual(["", ""]);
  await expect
    .poll(() => job.seen.output.match(/it comes from a guest/g), patiently)
    .toHaveLength(2);
  expect(await job.stop()).toBe(143);
});
