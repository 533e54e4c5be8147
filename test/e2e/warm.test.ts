import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { Guest } from "../../runtime/android/guest.ts";
import { onRealAndroid, scratchFolder, sharedImage } from "../support/project.ts";
import { BOOT_ID, patiently, readyDevice, runDevice, warmEmulatorImage } from "../support/warm.ts";

const NOTE = "/data/local/tmp/note";
const fingerprint = (folder: string) =>
  execFileSync("find", [folder, "-printf", "%p %s %T@\n"]).toString();
const bytesIn = (folder: string) => parseInt(execFileSync("du", ["-sB1", folder]).toString());

describe("on QEMU", () => {
  let image: string;
  beforeAll(async () => void (image = (await sharedImage()).location));

  it("gives clones one memory file, and each its own disk, key, time and random bytes", async () => {
    const before = fingerprint(image);
    const [a, b] = await Promise.all([readyDevice(image), readyDevice(image)]);
    expect(a.device.facts).toMatchObject({ start: "warm", caveats: [] });
    const maps = readFileSync(`/proc/${a.engine().process.pid}/maps`, "utf8");
    expect(maps).toMatch(/ rw-p .*\/warm\/ram$/m);
    expect(bytesIn(a.state)).toBeLessThan(50e6);

    const random = "od -An -N16 -tx1 /dev/urandom";
    expect(await a.shell(random)).not.toBe(await b.shell(random));
    expect(Math.abs(Number(await a.shell("date +%s")) - Date.now() / 1000)).toBeLessThan(4);
    expect(await a.shell("id -u")).toBe("2000");

    await a.shell(`echo mine > ${NOTE}; sync`);
    expect(await b.shell(`cat ${NOTE}`)).toBe("");
    const [used, usedKey] = [a.engine(), a.device.guest.adbKey];
    await a.device.reset();
    for (const key of [
      readFileSync(join(image, "adbkey"), "utf8"),
      b.device.guest.adbKey,
      usedKey,
    ]) {
      const other = new Guest(a.device.guest.adbPort, key, 1);
      const outcome = () => other.run(["true"]).catch(({ code }) => code);
      await expect.poll(outcome, patiently).toBe("ADB_UNAUTHORIZED");
    }
    expect([await a.shell(`cat ${NOTE}`), used.running]).toEqual(["", false]);
    expect(fingerprint(image)).toBe(before);
  });

  it("keeps memory and disk in a checkpoint and a suspension, and across a stop", async () => {
    const first = await readyDevice(image, { persistent: true });
    const { device, shell } = first;
    const both = `cat ${NOTE}; getprop debug.note`;
    const write = (text: string) => shell(`echo ${text} > ${NOTE}; setprop debug.note ${text}`);
    await write("one");
    const pid = first.engine().process.pid;
    await device.checkpoint("one");
    expect(first.engine().process.pid).toBe(pid);
    await write("two");
    await expect(device.rollback("ome")).rejects.toMatchObject({ code: "CHECKPOINT_NOT_FOUND" });
    await device.rollback("one");
    expect(await shell(both)).toBe("one\none");

    await write("three");
    await device.suspend();
    expect([device.condition.state, first.engine().running]).toEqual(["suspended", false]);
    expect(await first.stop()).toBe("stopped cleanly");
    const second = await readyDevice(image, { persistent: true, state: first.state });
    expect(await second.shell(both)).toBe("three\nthree");
    expect(second.device.facts).toMatchObject({ start: "warm", checkpoints: ["one"] });
    await second.device.reset({ forget: true });
    expect([await second.shell(both), second.device.facts.checkpoints]).toEqual(["", []]);
    expect(existsSync(join(first.state, "checkpoints"))).toBe(false);
  });
});

// It needs faults, which only the stand-in shows on request.
describe.skipIf(onRealAndroid)("on the emulator", () => {
  let image: string;
  beforeAll(async () => {
    vi.stubEnv("ANDROID_EMULATOR_KVM_DEVICE", "/dev/null");
    image = await warmEmulatorImage();
  });
  afterAll(() => void vi.unstubAllEnvs());

  it("runs a disposable device read-only, and replaces it when it crashes", async () => {
    const before = fingerprint(image);
    const { device, shell, state, engine, timesReady } = await readyDevice(image, { heal: true });
    expect(device.facts).toMatchObject({ start: "warm", caveats: [] });
    expect(bytesIn(join(state, "machine/device.avd"))).toBeLessThan(100e3);
    await expect(device.checkpoint("a")).rejects.toMatchObject({ code: "SAVE_UNSUPPORTED" });
    const bootId = await shell(BOOT_ID);
    expect(await shell(`echo mine > ${NOTE}; sync; id -u`)).toBe("2000");

    const failures: string[] = [];
    device.on("failure", ({ code }, logs) => failures.push(code, ...readdirSync(logs)));
    engine().process.kill("SIGKILL");
    await expect.poll(timesReady, patiently).toBe(2);
    expect(await shell(`cat ${NOTE}; ${BOOT_ID}`)).toBe(bootId);
    expect(failures).toEqual(["ENGINE_EXITED", "engine.log"]);
    expect(device.facts.start).toBe("warm");
    expect(fingerprint(image)).toBe(before);
  });

  it("gives a disposable device a copy on request, which can be saved and rolled back", async () => {
    const before = fingerprint(image);
    const { device, shell } = await readyDevice(image);
    await device.reset({ savable: true });
    await shell(`echo one > ${NOTE}; setprop debug.note one`);
    await device.checkpoint("one");
    await shell(`echo two > ${NOTE}; setprop debug.note two; sync`);
    await device.rollback("one");
    expect(await shell(`cat ${NOTE}; getprop debug.note`)).toBe("one\none");
    await expect(device.resize(99_000)).rejects.toMatchObject({ code: "RESIZE_UNSUPPORTED" });
    await device.reset({ forget: true });
    await expect(device.suspend()).rejects.toMatchObject({ code: "SAVE_UNSUPPORTED" });
    expect(fingerprint(image)).toBe(before);
  });

  it("boots cold and says why, if the state does not fit or is not wanted", async () => {
    const moved = join(scratchFolder(), "image");
    execFileSync("cp", ["-a", image, moved]);
    const file = join(moved, "warm/state.json");
    const record = JSON.parse(readFileSync(file, "utf8"));
    writeFileSync(file, JSON.stringify({ ...record, fit: { ...record.fit, CPU: "a 486" } }));
    const devices = await Promise.all([readyDevice(moved), readyDevice(image, { cold: true })]);
    expect(devices.map(({ device }) => device.facts)).toMatchObject([
      { start: "cold", coldReason: expect.stringContaining("another CPU (a 486, and here") },
      { start: "cold", coldReason: "--cold asks for it" },
    ]);
  });

  it("lets a reset cut a restore short that hangs", async () => {
    vi.stubEnv("ANDROID_STANDIN_FAULT", "restore-hangs");
    onTestFinished(() => void vi.stubEnv("ANDROID_STANDIN_FAULT", ""));
    const { device, timesReady } = await runDevice(image);
    await expect.poll(() => device.machine.running, patiently).toBeDefined();
    vi.stubEnv("ANDROID_STANDIN_FAULT", "");
    await device.reset();
    expect([device.condition.state, device.facts.start, timesReady()]).toEqual([
      "ready",
      "warm",
      1,
    ]);
  });
});
