// The actions on a built image under QEMU: no gRPC, and the tree server comes from its first boot.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type { ActionRunner } from "../../runtime/actions/contract.ts";
import { createRunner } from "../../runtime/actions/runner.ts";
import { deriveMachine } from "../../runtime/engines/machine-folder.ts";
import type { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { deviceCases, screenCases } from "../support/action-cases.ts";
import { apkFile, boot, driverOf, type Driver } from "../support/action-device.ts";
import { onRealAndroid, scratchFolder, sharedImage } from "../support/project.ts";

describe.skipIf(onRealAndroid)("the stand-in's app, under QEMU", () => {
  let running: RunningMachine;
  let runner: ActionRunner;
  let device: Driver;

  beforeAll(async () => {
    const folder = scratchFolder();
    await deriveMachine((await sharedImage()).location, folder, "refer");
    running = await boot(folder);
    runner = createRunner({ guest: () => running.guest });
    device = driverOf(runner);
    await device.run("install", { apks: [apkFile()] });
  });
  afterAll(async () => {
    await runner?.close();
    await running?.kill();
  });

  screenCases(() => device);
  deviceCases(() => device);

  it("has the tree server, and with it the clipboard", async () => {
    expect(await device.run("status")).toMatchObject({ tree: "resident", api: 28 });
    await device.run("clipboard", { text: "né 😀" });
    expect(await device.run("clipboard")).toEqual({ text: "né 😀" });
  });

  it("reads the screen again after adbd has restarted", async () => {
    await device.open();
    expect(await running.guest.becomeRoot()).toBe(true);
    expect(await device.text()).toContain("Taps: 0");
  });
});
