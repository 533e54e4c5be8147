// What goes wrong in a guest, under real QEMU. The stand-in shows each fault on request.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { generateAdbKey } from "../../runtime/android/adb-key.ts";
import { installApp, readApps } from "../../runtime/android/apps.ts";
import { Guest } from "../../runtime/android/guest.ts";
import { currentFocus } from "../../runtime/android/readiness.ts";
import { runUserLine } from "../../runtime/android/user-lines.ts";
import { deriveMachine, readMachine } from "../../runtime/engines/machine-folder.ts";
import { qemuEngine } from "../../runtime/engines/qemu/index.ts";
import { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { readManifest } from "../../runtime/provision/images.ts";
import { bootAndStop } from "../../runtime/provision/stages/boot.ts";
import { checks } from "../../runtime/verification/checks.ts";
import { makeApk } from "../stand-in/android/apk.ts";
import { onRealAndroid, scratchFolder, sharedImage, writeFiles } from "../support/project.ts";

const BOOT_MS = 180_000;
const lines: string[] = [];
const report = (line: string) => void lines.push(line);

async function freshMachine(...kernelArguments: string[]) {
  const folder = scratchFolder();
  await deriveMachine(image, folder, "refer");
  writeFileSync(
    join(folder, "machine.json"),
    JSON.stringify({ ...readMachine(folder), kernelArguments }),
  );
  return folder;
}

let image: string;

beforeAll(async () => {
  image = (await sharedImage()).location;
});

describe.skipIf(onRealAndroid)("a running stand-in", () => {
  let running: RunningMachine;
  let guest: Guest;
  const fault = (name: string) => guest.run(["setprop", "debug.standin.fault", name]);
  async function check(name: string, changes = {}) {
    const { patience } = guest;
    // The check is meant to fail, so waiting long for it to pass only costs time.
    Object.assign(guest, { patience: 0.5 });
    const subject = { guest, manifest: { ...readManifest(image), ...changes }, folder: image };
    return checks[name].run(subject).finally(() => Object.assign(guest, { patience }));
  }

  beforeAll(async () => {
    running = await RunningMachine.launch(await freshMachine(), { report });
    guest = running.guest;
    await running.waitUntilReady(BOOT_MS);
  });
  afterEach(() => running.engine.child.running && fault("none"));
  afterAll(() => running.kill());

  it("was tuned by its first boot", async () => {
    expect(await guest.run(["settings", "get", "global", "window_animation_scale"])).toBe("0");
    expect(await guest.run(["locksettings", "get-disabled"])).toBe("true");
    expect(await guest.property("pm.dexopt.install")).toBe("verify");
    expect(await currentFocus(guest)).toContain("launcher3");
    expect(await guest.property("persist.logd.size")).toBe("16M");
  });

  it("lets no other key in", async () => {
    const stranger = new Guest(guest.adbPort, (await generateAdbKey()).privatePem, 1);
    await expect
      .poll(() => stranger.run(["true"]).catch(({ code }) => code), { timeout: 20_000 })
      .toBe("ADB_UNAUTHORIZED");
  });

  it("gets any words unchanged", async () => {
    const word = fc.string({ unit: fc.constantFrom(..."a '\"\\$`;*~!#{},=%\nü") });
    await fc.assert(
      fc.asyncProperty(fc.array(word, { minLength: 1 }), async (words) => {
        expect(await guest.run(["printf", "[%s]", ...words])).toBe(
          words.map((text) => `[${text}]`).join(""),
        );
      }),
      { numRuns: 25 },
    );
  });

  it("cannot be captured", async () => {
    await expect(qemuEngine.assertStopped(running.folder)).rejects.toMatchObject({
      code: "ENGINE_RUNNING",
    });
  });

  it("is not ready while the input service is missing", async () => {
    await fault("no-input-service");
    await expect(running.waitUntilReady(1000)).rejects.toThrow("the input service does not answer");
  });

  it("is ready only once an error dialog is gone", async () => {
    await fault("anr-dialog");
    expect(await currentFocus(guest)).toContain("Not Responding");
    await running.waitUntilReady(30_000);
    expect(await currentFocus(guest)).not.toContain("Not Responding");
  });

  it("fails each check that it should", async () => {
    const { customization, android } = readManifest(image);
    const asking = (changes: object) => ({ customization: { ...customization, ...changes } });
    await expect(check("version", { android: { ...android, api: 99 } })).rejects.toThrow(
      "expected API 99",
    );
    await expect(
      check("apps", { apps: [{ package: "com.absent", versionCode: 1, apks: 1 }] }),
    ).rejects.toThrow("com.absent is not installed");
    await expect(
      check("settings", asking({ settings: { global: { absent: "1" } } })),
    ).rejects.toThrow('global.absent is "null", not "1"');
    await expect(check("locale", asking({ locale: "ja-JP" }))).rejects.toThrow("ja-JP is not in");
    await expect(check("timezone", asking({ timezone: "Asia/Tokyo" }))).rejects.toThrow(
      "expected Asia/Tokyo",
    );
    await expect(check("arm-bridge")).rejects.toThrow("empty");
    await fault("blank-screen");
    await expect(check("screenshot")).rejects.toThrow("one flat colour");
    await fault("dead-input");
    await expect(check("input")).rejects.toThrow("never reached");
  });

  it("says why an app cannot be installed, and which shell line failed", async () => {
    const apk = makeApk({ package: "com.arm", abis: ["arm64-v8a"] });
    const path = join(writeFiles(scratchFolder(), { "a.apk": apk }), "a.apk");
    const [app] = readApps([{ apks: [{ path, label: "a.apk", size: apk.length }], grant: false }]);
    await expect(installApp(guest, app)).rejects.toMatchObject({
      code: "INSTALL_FAILED_NO_MATCHING_ABIS",
      hint: expect.stringContaining("x86_64"),
    });
    await expect(runUserLine(guest, "echo why; false\ntrue", report)).rejects.toThrow(
      /status 1\.\nwhy/,
    );
  });

  it("that is frozen is stopped step by step, and not cleanly", async () => {
    await fault("ignores-poweroff");
    const { powerOff } = running.engine;
    running.engine.powerOff = () =>
      powerOff(guest).finally(() => running.engine.child.process.kill("SIGSTOP"));
    lines.length = 0;
    expect(await running.stop(5000)).toBe(false);
    expect(lines.map((line) => line.replace("stopping: ", ""))).toEqual([
      "syncing",
      "powering off",
      "asking the engine to quit",
      "sending SIGTERM",
      "sending SIGKILL",
    ]);
  });
});

describe.skipIf(onRealAndroid)("a stage with the stand-in", () => {
  const stage = async (work, ...kernelArguments: string[]) => {
    const context = {
      folder: await freshMachine(...kernelArguments),
      evidenceFolder: scratchFolder(),
      bootTimeoutMs: BOOT_MS,
      report,
    };
    return {
      error: await bootAndStop(context, work).catch((error) => error),
      evidence: context.evidenceFolder,
    };
  };

  it("fails when the engine ends before the guest has powered off", async () => {
    const { error } = await stage(async ({ engine, guest }) => {
      await guest.run(["setprop", "debug.standin.fault", "ignores-poweroff"]);
      engine.powerOff = () => engine.quit();
    });
    expect(error.code).toBe("DIRTY_STOP");
  });

  it("fails on a second kernel panic, with the console's last lines", async () => {
    const { error, evidence } = await stage(async () => undefined, "standin.fault=kernel-panic");
    expect(error).toMatchObject({
      code: "ENGINE_EXITED",
      message: expect.stringMatching(/panic/i),
    });
    const serial = readFileSync(join(evidence, "serial.log"), "utf8");
    expect(serial.match(/Kernel panic - not syncing/g)).toHaveLength(2);
  });

  it("fails when /data is not the disk, and keeps logcat", async () => {
    const { error, evidence } = await stage(async () => undefined, "DATA=");
    expect(error.code).toBe("DATA_DISK_MISSING");
    expect(readdirSync(evidence)).toContain("logcat.txt");
  });
});
