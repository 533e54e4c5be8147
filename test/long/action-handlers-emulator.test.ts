// Slower cases on the emulator: the screen through an adb server, and a system that refuses root.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { openAdbDevice } from "../../runtime/actions/adb-device.ts";
import type { ActionRunner } from "../../runtime/actions/contract.ts";
import { installTreeServer, TEST_PACKAGE } from "../../runtime/actions/tree/installation.ts";
import { machineFiles } from "../../runtime/engines/machine-files.ts";
import type { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { treeServerApks } from "../../schemas/tree-server.ts";
import { screenCases } from "../support/action-cases.ts";
import { apkFile, bootEmulator, driverOf, type Driver } from "../support/action-device.ts";
import { startAdbServer } from "../support/adb-server.ts";
import { onRealAndroid, scratchFolder } from "../support/project.ts";

describe.skipIf(onRealAndroid).each([
  [30, "google_apis"],
  [35, "google_apis_playstore"],
])("the stand-in's app on API %i %s, behind an adb server", (api, tag) => {
  let running: RunningMachine;
  let server: Awaited<ReturnType<typeof startAdbServer>>;
  let runner: ActionRunner;
  let device: Driver;
  let beforeSetup: unknown[];

  beforeAll(async () => {
    running = await bootEmulator(api, tag);
    await installTreeServer(running.guest, treeServerApks(), "image");
    vi.stubEnv("DROIDKILN_HOME", join(scratchFolder(), "home"));
    server = await startAdbServer(join(running.folder, machineFiles.adbKey));
    const serial = `127.0.0.1:${running.guest.adbPort}`;
    await server.adb("connect", serial);
    runner = await openAdbDevice(serial);
    device = driverOf(runner);
    await device.run("install", { apks: [apkFile()] });
    await device.open();
    const atFirst = { ...(await device.run("observe")), ...(await device.run("status")) };
    const answered = await running.guest
      .use("Connecting", 10_000, (adb) => adb.createSocket("tcp:6790"))
      .then(Boolean, () => false);
    beforeSetup = [atFirst.tree, answered, (await device.run("setup")).text.includes("Any app")];
  });
  afterAll(async () => {
    await runner?.close();
    await server?.close();
    await running?.kill();
  });

  it("runs the tree server unasked only where apps can be kept from it", () => {
    const hasRoot = tag === "google_apis";
    expect(beforeSetup).toEqual([hasRoot ? "resident" : "dump", hasRoot, !hasRoot]);
  });

  screenCases(() => device);

  it("frees UiAutomation for a command that needs it", async () => {
    const { stdout } = await device.run("shell", {
      command: "uiautomator dump /data/local/tmp/a.xml",
    });
    expect(stdout).toContain("dumped to");
  });

  it("falls back to dumps when the tree server cannot start, until `setup` mends it", async () => {
    await device.open();
    await device.run("uninstall", { package: TEST_PACKAGE });
    expect(await device.text()).toContain("Taps: 0");
    expect(await device.run("status")).toMatchObject({ tree: "dump" });
    await device.open("Animation");
    await device.fails("observe", {}, "TREE_UNAVAILABLE", "idle state");
    await device.run("setup");
    expect(await device.text()).toContain("Taps: 0");
  });
});
