// The actions against someone's own device: an Android 11 that a stock adb server sees.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { listAdbDevices, openAdbDevice } from "../../runtime/actions/adb-device.ts";
import type { ActionRunner } from "../../runtime/actions/contract.ts";
import { installTreeServer, SERVER_PACKAGE } from "../../runtime/actions/tree/installation.ts";
import { openDevice } from "../../runtime/client/local.ts";
import { machineFiles } from "../../runtime/engines/machine-files.ts";
import type { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { treeServerApks } from "../../schemas/tree-server.ts";
import { deviceCases, fieldValue } from "../support/action-cases.ts";
import { apkFile, bootEmulator, driverOf, type Driver } from "../support/action-device.ts";
import { tapAdb } from "../support/adb-tap.ts";
import { startAdbServer } from "../support/adb-server.ts";
import { onRealAndroid, scratchFolder } from "../support/project.ts";

describe.skipIf(onRealAndroid)("the stand-in's app, behind an adb server", () => {
  let running: RunningMachine;
  let server: Awaited<ReturnType<typeof startAdbServer>>;
  let runner: ActionRunner;
  let device: Driver;
  let serial: string;

  beforeAll(async () => {
    running = await bootEmulator(30);
    vi.stubEnv("DROIDKILN_HOME", join(scratchFolder(), "home")).stubEnv("ANDROID_SERIAL", "");
    server = await startAdbServer(join(running.folder, machineFiles.adbKey));
    serial = `127.0.0.1:${running.guest.adbPort}`;
    await expect(openAdbDevice(serial)).rejects.toMatchObject({ code: "ADB_ABSENT" });
    await server.adb("connect", serial);
    runner = await openAdbDevice(serial);
    device = driverOf(runner);
    await device.run("install", { apks: [apkFile()] });
  });
  afterAll(async () => {
    await runner?.close();
    await server?.close();
    await running?.kill();
  });

  it("reads dumps and refuses what it cannot type, even where Appium has left its server", async () => {
    const { run, open, fails } = device;
    await installTreeServer(running.guest, treeServerApks(), "setup");
    await running.guest.run(["rm", "/data/local/tmp/droidkiln-tree-server"]);
    expect(await run("status")).toMatchObject({ tree: "dump", api: 30 });
    await open("Form");
    await fails("type", { target: "Name", text: "né" }, "TEXT_NOT_TYPABLE");
    await fails("clipboard", { text: "a" }, "CLIPBOARD_UNAVAILABLE");
    await fails("reset", {}, "NEEDS_SERVER");
    await run("type", { target: "Name", text: "old", report: "nothing" });
    await run("type", { text: "new", clear: true, report: "nothing" });
    expect(await fieldValue(device, "name")).toBe("new");
    expect(await running.guest.succeeds(["pidof", SERVER_PACKAGE])).toBe(false);
  });

  it("runs the tree server after `setup`", async () => {
    expect((await device.run("setup")).text).toContain("anything on its network");
    expect(await device.run("status")).toMatchObject({ tree: "resident" });
    await device.run("clipboard", { text: "a" });
    await device.fails("clipboard", {}, "CLIPBOARD_UNAVAILABLE", "Android 10");
    await device.run("tune");
    expect(
      await running.guest.run(["settings", "get", "global", "animator_duration_scale"]),
    ).toMatch(/^0/);
  });

  deviceCases(() => device);

  it("shares refs with other processes", async () => {
    await device.open();
    const other = await openAdbDevice(serial);
    onTestFinished(() => other.close());
    await driverOf(other).run("tap", { target: await device.refOf("Form") });
    await device.run("tap", { target: await driverOf(other).refOf("Share") });
    expect(await device.text()).toContain("Shared");
  });

  it("tells an absent, an unauthorized and an offline device apart, and goes on when it is back", async () => {
    await server.adb("disconnect", serial);
    await device.fails("observe", {}, "ADB_ABSENT");
    await server.adb("connect", serial);
    expect(await device.text()).toContain("Shared");

    const wire = await tapAdb(running.guest.adbPort);
    const second = `127.0.0.1:${wire.port}`;
    await running.guest.run(["setprop", "debug.standin.fault", "unauthorized"]);
    const hasState = (state: string) => async () =>
      (await listAdbDevices()).some((it) => it.serial === second && it.state === state);
    server.adb("connect", second).catch(() => undefined);
    await vi.waitUntil(hasState("unauthorized"), 20_000);
    await running.guest.run(["setprop", "debug.standin.fault", "none"]);
    await expect(openAdbDevice(second)).rejects.toMatchObject({ code: "ADB_UNAUTHORIZED" });
    await expect(openDevice()).rejects.toMatchObject({ code: "DEVICE_AMBIGUOUS" });
    wire.close();
    await vi.waitUntil(hasState("offline"), 20_000);
    await expect(openAdbDevice(second)).rejects.toMatchObject({ code: "ADB_OFFLINE" });
  });

  it("removes the tree server again", async () => {
    await device.run("setup", { remove: true });
    expect((await device.run("apps", { all: true })).packages).not.toContain(SERVER_PACKAGE);
    expect(await device.text()).toContain("Shared");
  });
});
