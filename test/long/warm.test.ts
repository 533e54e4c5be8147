import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { connectAdb } from "../../runtime/android/adb-connection.ts";
import { reseedAsRoot } from "../../runtime/android/reseed.ts";
import { makeAdbKeyReplaceable } from "../../runtime/android/wake.ts";
import { deriveMachine } from "../../runtime/engines/machine-folder.ts";
import { renewAdbKey } from "../../runtime/engines/own-key.ts";
import { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { readWarmRecord } from "../../runtime/engines/warm-state.ts";
import {
  bootTimeout,
  droidkiln,
  droidkilnJson,
  execute,
  onRealAndroid,
  scratchFolder,
  sharedImage,
} from "../support/project.ts";
import { patiently, readyDevice, warmEmulatorImage } from "../support/warm.ts";

const NOTE = "/data/local/tmp/note";

describe("on QEMU", () => {
  let image: string;
  beforeAll(async () => void (image = (await sharedImage()).location));

  it("carries warm state through an archive, with its holes, to several devices", async () => {
    const env = { DROIDKILN_HOME: scratchFolder() };
    onTestFinished(async () => void (await droidkiln(["stop", "--all", "--remove"], { env })));
    const { file } = await droidkilnJson(["export", image, scratchFolder()]);
    const imported = await droidkilnJson(["import", file], { env });
    const [ours, theirs] = [image, imported.location].map((at) => statSync(join(at, "warm/ram")));
    expect(theirs.blocks).toBeLessThanOrEqual(ours.blocks * 1.01);
    expect(theirs.blocks * 512).toBeLessThan(theirs.size);

    const start = ["start", imported.image, "--boot-timeout", bootTimeout];
    await droidkilnJson([...start, "--count", "4"], { env });
    const listed = await droidkilnJson(["devices"], { env });
    expect(new Set(listed.map(({ port }) => port)).size).toBe(4);
    for (const { state, facts, diskBytes } of listed) {
      expect({ state, ...facts }).toMatchObject({ state: "ready", start: "warm", caveats: [] });
      expect(diskBytes).toBeLessThan(50e6);
    }
    expect((await droidkiln(["devices"], { env })).stdout).toMatch(/ (TCG|KVM) +warm +[\d.]+ .iB /);

    const disks = async () =>
      JSON.parse((await droidkiln(["doctor", "--json"], { env })).stdout).find(
        ({ name }) => name === "disks",
      );
    expect(await disks()).toMatchObject({ status: "ok", detail: expect.stringMatching(/^5 /) });
    await droidkiln(["stop", "--all"], { env });
    const layer = await open(join(imported.location, "data.1.qcow2"), "r+");
    // Its table of reference counts.
    await layer.write(Buffer.alloc(64), 0, 64, 0x10000).finally(() => layer.close());
    expect(await disks()).toMatchObject({
      status: "failed",
      detail: expect.stringContaining("data.1.qcow2 is damaged"),
    });
  });

  it("boots cold and says why, if the saved memory is spoilt, and then saves a boot for its resets", async () => {
    const spoilt = join(scratchFolder(), "image");
    await execute("cp", ["-a", image, spoilt]);
    const { size } = statSync(join(spoilt, "warm/ram"));
    for (const bytes of [0, size])
      await execute("truncate", [`-s${bytes}`, join(spoilt, "warm/ram")]);
    const { device, shell } = await readyDevice(spoilt);
    expect(device.facts).toMatchObject({
      start: "cold",
      coldReason: expect.stringMatching(/^its restore failed: /),
    });
    await device.reset();
    await shell(`echo mine > ${NOTE}; sync`);
    await device.reset({ forget: true });
    expect([device.facts.start, await shell(`cat ${NOTE}`)]).toEqual(["warm", ""]);
  });

  it("keeps the last good checkpoint when the engine dies in a save, and grows a disk", async () => {
    const { device, shell, engine, state } = await readyDevice(image, { persistent: true });
    await shell(`echo good > ${NOTE}`);
    await device.checkpoint("one");
    await shell(`echo later > ${NOTE}`);
    const failure = device.checkpoint("one").catch((error: unknown) => error);
    const isSaving = () => existsSync(join(state, "machine/warm/stream.tmp"));
    await expect.poll(isSaving, { ...patiently, interval: 2 }).toBe(true);
    engine().process.kill("SIGKILL");
    expect(await failure).toBeInstanceOf(Error);
    expect([await shell(`cat ${NOTE}`), device.facts.start]).toEqual(["later", "cold"]);
    await device.rollback("one");
    expect([await shell(`cat ${NOTE}`), device.facts.start]).toEqual(["good", "warm"]);
    expect(readdirSync(join(state, "checkpoints"))).toEqual(["one"]);

    const dataKib = async () => Number((await shell("df /data")).split("\n")[1].split(/ +/)[1]);
    const [before, { diskMib }] = [await dataKib(), device.manifest.machine];
    await expect(device.resize(diskMib)).rejects.toMatchObject({ code: "USAGE" });
    await device.resize(2 * diskMib);
    expect(await dataKib()).toBeGreaterThan(1.9 * before);
    expect(await shell(`cat ${NOTE}`)).toBe("good");
    await device.checkpoint("grown");
    await device.rollback("grown");
    expect(await dataKib()).toBeGreaterThan(1.9 * before);
  });

  it("lets nobody in with the image's key, however early they come", async () => {
    const imageKey = readFileSync(join(image, "adbkey"), "utf8");
    const tries = (port: number) =>
      connectAdb(port, imageKey, 60_000).then(
        () => "admitted",
        ({ code }) => code,
      );
    const launch = async () => {
      const folder = join(scratchFolder(), "machine");
      await deriveMachine(image, folder, "refer", { start: "warm", disposable: true });
      await renewAdbKey(folder);
      const { fit } = await readWarmRecord(folder);
      const running = await RunningMachine.launch(folder, { restore: fit, report() {} });
      onTestFinished(() => running.destroy());
      return running;
    };

    // One who is there first keeps the guest from running at all.
    const first = await launch();
    const early = tries(first.guest.adbPort);
    await expect(first.restore()).rejects.toThrow("something else came to its adb port");
    await first.destroy();
    expect(await early).toBe("ADB_OFFLINE");

    // From the moment that it runs, the port is shut, and then the key is another.
    const second = await launch();
    const [outcomes, { restoreForOne }] = [new Set<string>(), second.engine];
    second.engine.restoreForOne = async (connect) => {
      const admitAll = await restoreForOne(connect);
      outcomes.add(await tries(second.guest.adbPort));
      return admitAll;
    };
    await second.restore();
    outcomes.add(await tries(second.guest.adbPort));
    expect([...outcomes]).toEqual(["ADB_ABSENT", "ADB_UNAUTHORIZED"]);
  });

  it("makes an adb key that Android has taken over replaceable, before a save for others", async () => {
    const { device } = await readyDevice(image);
    const keys = "/data/misc/adb/adb_keys";
    const { guest } = device;
    await guest.becomeRoot();
    await guest.run(["chown", "1000", keys]);
    await guest.use("unroot", 30_000, (adb) => adb.createSocketAndWait("unroot:")).catch(String);
    await expect.poll(() => guest.run(["id", "-u"]), patiently).toBe("2000");
    expect(await guest.succeeds(["test", "-w", keys])).toBe(false);
    await makeAdbKeyReplaceable(guest);
    expect(await guest.run(["sh", "-c", `test -w ${keys} && id -u`])).toBe("2000");
  });

  // The stand-in's kernel is new enough to say so.
  it.skipIf(onRealAndroid)("makes the kernel reseed, by the engine and by root", async () => {
    const { device } = await readyDevice(image);
    expect(await reseedAsRoot(device.guest)).toBe(false);
    await device.guest.becomeRoot();
    expect(await reseedAsRoot(device.guest)).toBe(true);
    expect(await device.guest.run(["dmesg"])).toContain(
      "crng reseeded due to virtual machine fork",
    );
  });
});

// Only the stand-in shows faults on request.
describe.skipIf(onRealAndroid)("on the emulator", () => {
  let image: string;
  beforeAll(async () => {
    vi.stubEnv("ANDROID_EMULATOR_KVM_DEVICE", "/dev/null");
    image = await warmEmulatorImage();
  });
  afterAll(() => void vi.unstubAllEnvs());

  it("boots cold when a restore hangs", async () => {
    vi.stubEnv("ANDROID_STANDIN_FAULT", "restore-hangs");
    onTestFinished(() => void vi.stubEnv("ANDROID_STANDIN_FAULT", ""));
    const { device } = await readyDevice(image, { bootTimeoutMs: 20_000 });
    expect(device.facts).toMatchObject({
      start: "cold",
      coldReason: "its restore failed: Android did not answer in 20 s",
    });
  });

  it.each([{ persistent: true }, { savable: true }])(
    "suspends and rolls back if %j",
    async (how) => {
      const { device, shell, engine } = await readyDevice(image, { persistent: how.persistent });
      await device.reset({ savable: how.savable });
      await shell(`echo one > ${NOTE}; setprop debug.note one`);
      await device.checkpoint("one");
      await device.reset();
      await shell(`echo two > ${NOTE}; setprop debug.note two`);
      await device.suspend();
      expect(engine().running).toBe(false);
      await device.resume();
      expect(await shell(`cat ${NOTE}; getprop debug.note`)).toBe("two\ntwo");
      await device.rollback("one");
      expect(await shell(`cat ${NOTE}; getprop debug.note`)).toBe("one\none");
    },
  );

  it("replaces a stalled device", async () => {
    const { device, engine, state, timesReady } = await readyDevice(image, { heal: true });
    const stalled = engine();
    process.kill(-stalled.process.pid!, "SIGSTOP");
    await expect.poll(timesReady, patiently).toBe(2);
    expect(device.facts.start).toBe("warm");
    expect([stalled.running, readdirSync(join(state, "failures")).length]).toEqual([false, 1]);
  });

  it("says what it cannot do without root", async () => {
    const rootless = join(scratchFolder(), "image");
    await execute("cp", ["-a", image, rootless]);
    const file = join(rootless, "machine.json");
    const machine = JSON.parse(readFileSync(file, "utf8"));
    writeFileSync(file, JSON.stringify({ ...machine, system: { ...machine.system, root: false } }));
    const { device } = await readyDevice(rootless);
    expect(device.facts).toMatchObject({
      start: "warm",
      caveats: [expect.stringContaining("same random bytes")],
    });
  });
});
