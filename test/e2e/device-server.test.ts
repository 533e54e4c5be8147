import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { forgetDeadDevices } from "../../runtime/devices/registry.ts";
import { readClaims } from "../../runtime/provision/store/claims.ts";
import { listen } from "../../runtime/server/addresses.ts";
import { parseDuration } from "../../schemas/sizes.ts";
import {
  bootTimeout,
  droidkiln,
  droidkilnJson,
  execute,
  onRealAndroid,
  scratchFolder,
  sharedImage,
} from "../support/project.ts";
import { freePort } from "../support/ports.ts";
import { emulatorImage, forward, serve, SERVER, slowly, withKvm } from "../unit/server/support.ts";

const server = (...args: string[]) => execute(process.execPath, [SERVER, ...args]);
const fault = (name: string) => ({ ANDROID_STANDIN_FAULT: name });

async function childrenOf(pid?: number) {
  const { stdout } = await execute("ps", ["--ppid", String(pid), "-o", "pid=,stat="]);
  return [...stdout.matchAll(/(\d+) (\S+)/g)].map(([, id, state]) => ({ pid: Number(id), state }));
}

// Real Android cannot be told to show faults.
describe.skipIf(onRealAndroid)("on the emulator", () => {
  let image: string;
  beforeAll(async () => void (image = await emulatorImage()));

  it("keeps a supplied token to its file, and stops cleanly in mid-boot", async () => {
    const token = randomBytes(16).toString("hex");
    const device = await serve(image, [], { DROIDKILN_TOKEN: token, ...fault("never-boots") });
    await expect.poll(() => device.seen.output, slowly).toContain("has not finished booting");
    expect(await device.health()).toEqual({
      state: "starting",
      progress: expect.stringMatching(/^booting, [^:]* of at most 1 min$/),
    });
    expect((await device.status()).progress).toContain("has not finished booting");
    expect((await server("health", "--port", device.port)).status).toBe(1);

    expect([device.token(), statSync(join(device.state, "token")).mode & 0o777]).toEqual([
      token,
      0o600,
    ]);
    const [engine] = await childrenOf(device.child.pid);
    expect(readFileSync(`/proc/${engine.pid}/environ`, "latin1")).not.toContain(token);
    const holders = await execute("grep", ["-rlFs", "-e", token, device.state, image]);
    expect(holders.stdout).toBe(`${join(device.state, "token")}\n`);
    expect(await device.stop(), device.seen.output).toBe(0);
    expect(device.seen.output).not.toContain(token);
    expect((await server("health", "--port", device.port)).status).toBe(1);
  });

  it("withdraws ready while the guest stalls, with no process left by its probes", async () => {
    const device = await serve(image);
    await device.reaches("ready");
    expect(await server("health", "--port", device.port)).toMatchObject({
      status: 0,
      stdout: "ready\n",
    });
    const before = await childrenOf(device.child.pid);
    process.kill(-before[0].pid, "SIGSTOP");
    await device.reaches("failed");
    expect(await device.health()).toEqual({ state: "failed", error: { code: "GUEST_STALLED" } });
    expect(await server("health", "--port", device.port)).toMatchObject({ status: 1 });
    process.kill(-before[0].pid, "SIGCONT");
    await device.reaches("ready");
    expect(readdirSync(join(device.state, "evidence"))).toContain("engine.log");
    const after = await childrenOf(device.child.pid);
    expect(after.map(({ pid }) => pid)).toEqual(before.map(({ pid }) => pid));
    expect(after.map(({ state }) => state).join()).not.toContain("Z");
  });

  it("reports a dead engine, and tells its last lines only to the owner", async () => {
    const [stays, leaves] = await Promise.all([
      serve(image, [], fault("exits-at-start")),
      serve(image, ["--exit-on-failure"]),
    ]);
    await stays.reaches("failed");
    expect(await stays.health()).toEqual({ state: "failed", error: { code: "ENGINE_EXITED" } });
    expect((await stays.status()).error.message).toMatch(/FATAL/);
    await leaves.reaches("ready");
    process.kill((await childrenOf(leaves.child.pid))[0].pid, "SIGKILL");
    expect(await leaves.exited).toBe(1);
    expect(leaves.seen.output).toContain("was ended by SIGKILL");
  });

  it("keeps a persistent state, and refuses whatever would lose it", async () => {
    const first = await serve(image, ["--persistent"]);
    await first.reaches("ready");
    await (await forward(first.address)).shell("echo kept > /data/local/tmp/note");
    const refusal = async (...args: string[]) => {
      const port = String(await freePort());
      const { status, stderr } = await server(
        "serve",
        "--state",
        first.state,
        "--port",
        port,
        ...args,
      );
      return `${status} ${/\[(\w+)\]$/m.exec(stderr)?.[1]}`;
    };
    expect(await refusal("--image", image, "--persistent")).toBe("2 STATE_IN_USE");
    const oldToken = first.token();
    expect(await first.stop()).toBe(0);

    const rebuilt = await emulatorImage({ display: "none" });
    expect(await refusal("--image", rebuilt, "--persistent")).toBe("2 STATE_MISMATCH");
    expect(await refusal("--image", image)).toBe("2 STATE_MISMATCH");
    const second = await serve(image, ["--persistent"], {}, first.state);
    await second.reaches("ready");
    expect(second.token()).not.toBe(oldToken);
    expect(await (await forward(second.address)).shell("cat /data/local/tmp/note")).toBe("kept");
  });

  it("starts several devices or none, and forgets only those that died", async () => {
    const home = scratchFolder();
    const env = { DROIDKILN_HOME: home, ...withKvm };
    onTestFinished(async () => void (await droidkiln(["stop", "--all", "--remove"], { env })));
    const headless = await emulatorImage({ display: "none" });
    const start = ["start", headless, "--boot-timeout", "1m", "--count", "2"];

    const failed = await droidkiln(start, { env: { ...env, ...fault("exits-at-start") } });
    expect([failed.status, await droidkilnJson(["devices"], { env })]).toEqual([2, []]);
    const logs =
      /The logs are in (.*)\. \[ENGINE_EXITED\]/.exec(failed.stderr)?.[1] ?? failed.stderr;
    expect(readFileSync(join(logs, "engine.log"), "utf8")).toContain("FATAL");

    const [a, b] = await droidkilnJson(start, { env });
    expect([a.name, b.name, a.port === b.port]).toEqual(["phone-1", "phone-2", false]);
    expect((await droidkiln(["view", a.name], { env })).stderr).toContain("[NO_DISPLAY]");
    const chosen = { ...env, DROIDKILN_DEVICE: b.name };
    expect((await droidkiln(["view"], { env: chosen })).stderr).toContain("[NO_DISPLAY]");
    expect((await droidkiln(["stop"], { env: chosen })).stderr).toContain("[DEVICE_AMBIGUOUS]");
    const taken = await droidkiln(["start", headless, "--port", String(a.port)], { env });
    expect(taken.stderr).toContain("[PORT_IN_USE]");

    process.kill(
      JSON.parse(readFileSync(join(a.folder, "state/server.json"), "utf8")).pid,
      "SIGKILL",
    );
    const states = async () =>
      (await droidkilnJson(["devices"], { env })).map(({ state }) => state);
    await expect.poll(states, slowly).toEqual(["dead", "ready"]);
    expect(await forgetDeadDevices(home, { dryRun: true })).toEqual([a.name]);
    expect(existsSync(a.folder)).toBe(true);
    expect(await forgetDeadDevices(home)).toEqual([a.name]);
    expect((await readClaims(home)).map(({ owner }) => owner)).toEqual(["device:phone-2"]);
    expect(await droidkilnJson(["stop"], { env })).toMatchObject([{ name: b.name, clean: true }]);
    expect([await readClaims(home), readdirSync(join(home, "devices"))]).toEqual([[], []]);
  });
});

describe("forwarding, on QEMU", () => {
  const name = "forwarded";
  let device: { folder: string; url: string };
  beforeAll(async () => {
    const { image } = await sharedImage();
    [device] = await droidkilnJson(["start", image, "--name", name, "--boot-timeout", bootTimeout]);
  });
  afterAll(() => droidkiln(["stop", name]));

  it("listens only on loopback", async () => {
    const { pid } = JSON.parse(readFileSync(join(device.folder, "state/server.json"), "utf8"));
    const { child } = await forward([name]);
    const family = [
      pid,
      child.pid,
      ...[await childrenOf(pid), await childrenOf(child.pid)].flat().map((c) => c.pid),
    ];
    const sockets = (await execute("ss", ["-Hltnp"])).stdout.split("\n");
    const ours = sockets.filter((row) => family.some((id) => row.includes(`pid=${id},`)));
    // The server, QEMU's port for adbd, and those of `forward` for the device, adb and VNC.
    expect(ours.map((row) => /\s(\S+):\d+\s/.exec(row)?.[1])).toEqual(Array(5).fill("127.0.0.1"));
  });

  it("gives stock adb, VNC clients and guest ports a way in, with no key of the user's", async () => {
    const { ports, adb, shell, env, stop, seen } = await forward([name, "--tcp", "7001"]);
    expect(await adb("shell", "echo hello; exit 3")).toMatchObject({
      stdout: "hello\n",
      status: 3,
    });
    const [sent, received] = ["sent", "received"].map((file) => join(env.HOME, file));
    writeFileSync(sent, randomBytes(3_000_000));
    await adb("push", sent, "/data/local/tmp/blob");
    await adb("pull", "/data/local/tmp/blob", received);
    expect(readFileSync(received).equals(readFileSync(sent))).toBe(true);
    await adb("kill-server");
    expect(await shell("echo again")).toBe("again");
    expect(existsSync(join(env.HOME, ".android/adbkey"))).toBe(false);

    const vnc = connect(ports.vncPort, "127.0.0.1");
    expect(String((await once(vnc, "data"))[0])).toBe("RFB 003.008\n");
    vnc.destroy();

    const guestPort = () => text(connect(ports.tcp[0].local, "127.0.0.1")).catch(() => "");
    expect(await guestPort()).toBe("");
    await expect.poll(() => seen.output).toContain("Nothing in the guest answers on port 7001");
    void shell("toybox nc -l -p 7001 echo from the guest");
    await expect.poll(guestPort, slowly).toBe("from the guest\n");
    expect(await stop()).toBe(0);
  });

  it("keeps guests off its ports, though they reach the host's loopback", async () => {
    const { ports, shell, seen } = await forward([name]);
    const open = createServer((socket) => socket.end("RFB but unguarded"));
    const openPort = await listen(open, "127.0.0.1", 0);
    onTestFinished(() => void open.close());
    const fromGuest = (port: number, request = "") =>
      shell(`(printf '${request}'; sleep 2) | toybox nc 10.0.2.2 ${port}`);
    const answers = await Promise.all([
      fromGuest(openPort),
      fromGuest(ports.vncPort),
      fromGuest(ports.adb.serverPort, "000chost:version"),
    ]);
    expect(answers).toEqual(["RFB but unguarded", "", ""]);
    expect(seen.output.match(/it comes from a guest/g)).toHaveLength(2);
  });

  // Only root can act as another user.
  it.skipIf(process.getuid?.() !== 0)("keeps other users off its ports", async () => {
    const { ports, seen } = await forward([name]);
    const greeting = ["-c", `exec 3<>/dev/tcp/127.0.0.1/${ports.vncPort}; head -c 3 <&3`];
    expect((await execute("bash", greeting)).stdout).toBe("RFB");
    expect((await execute("bash", greeting, { uid: 65534, cwd: "/" })).stdout).toBe("");
    await expect.poll(() => seen.output).toContain("another user (uid 65534)");
  });

  it("admits the user's own adb server only on a port that was asked for", async () => {
    const env = {
      HOME: scratchFolder(),
      ADB_EMU: "0",
      ANDROID_ADB_SERVER_PORT: String(await freePort()),
    };
    const own = (...words: string[]) => execute("timeout", ["60", "adb", ...words], { env });
    onTestFinished(async () => void (await own("kill-server")));
    const asked = (await forward([name, "--adb-port", String(await freePort())])).ports.adb.serial;
    await own("connect", asked);
    expect((await own("-s", asked, "shell", "echo mine")).stdout).toBe("mine\n");

    const { ports, seen } = await forward([name]);
    void own("connect", ports.adb.serial);
    await expect.poll(() => seen.output, slowly).toContain("--adb-port opens one for yours");
    await sleep(300);
    expect((await own("-s", ports.adb.serial, "shell", "echo mine")).status).toBe(1);
  });

  it("is ready again after a reboot, and so is adb", async () => {
    const { adb, shell } = await forward([name]);
    const bootId = () => shell("cat /proc/sys/kernel/random/boot_id");
    const before = await bootId();
    await adb("reboot");
    const log = () => readFileSync(join(device.folder, "server.log"), "utf8");
    const patiently = { ...slowly, timeout: parseDuration(bootTimeout) };
    await expect.poll(log, patiently).toMatch(/is restarting\n[^]* ready\n$/);
    await expect.poll(bootId, slowly).toMatch(new RegExp(`^(?!${before})[\\da-f-]{36}$`));
  });
});
