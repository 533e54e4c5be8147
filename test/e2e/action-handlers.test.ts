// The actions against one of our own devices: straight to adbd, with the emulator's gRPC.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { quote } from "shlex";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import type { ActionRunner } from "../../runtime/actions/contract.ts";
import { createRunner } from "../../runtime/actions/runner.ts";
import { installTreeServer, SERVER_PACKAGE } from "../../runtime/actions/tree/installation.ts";
import { Guest } from "../../runtime/android/guest.ts";
import type { RunningMachine } from "../../runtime/engines/running-machine.ts";
import { treeServerApks } from "../../schemas/tree-server.ts";
import { deviceCases, fieldValue, screenCases } from "../support/action-cases.ts";
import { apkFile, APP, bootEmulator, driverOf, type Driver } from "../support/action-device.ts";
import { tapAdb } from "../support/adb-tap.ts";
import { onRealAndroid } from "../support/project.ts";

describe.skipIf(onRealAndroid)("the stand-in's app, on an image's device", () => {
  let running: RunningMachine;
  let wire: Awaited<ReturnType<typeof tapAdb>>;
  let runner: ActionRunner;
  let device: Driver;
  const keyLog = async () => (await device.run("logcat", { tag: "StandInKeys", lines: 2 })).text;

  beforeAll(async () => {
    running = await bootEmulator(35);
    await installTreeServer(running.guest, treeServerApks(), "image");
    wire = await tapAdb(running.guest.adbPort);
    const guest = new Guest(wire.port, running.guest.adbKey, 3);
    const { controller } = running.engine;
    runner = createRunner({ guest: () => guest, controller: () => controller });
    device = driverOf(runner);
    await device.run("install", { apks: [apkFile()] });
  });
  afterAll(async () => {
    await runner?.close();
    wire?.close();
    await running?.kill();
  });

  screenCases(() => device);
  deviceCases(() => device);

  it("closes the tree server's ports to the network and to apps", async () => {
    await device.run("observe");
    expect(await device.run("status")).toMatchObject({ tree: "resident", api: 35, rotation: 0 });
    for (const tool of ["iptables", "ip6tables"]) {
      const rules = await running.guest.run([
        "sh",
        "-c",
        `su 0 ${tool} -S INPUT; su 0 ${tool} -S OUTPUT`,
      ]);
      for (const port of [6790, 7810]) {
        expect(rules).toContain(`INPUT ! -i lo -p tcp --dport ${port} -j DROP`);
        expect(rules).toMatch(new RegExp(`OUTPUT .*${port} .*--uid-owner 10000-\\d+ -j REJECT`));
      }
    }
  });

  it("observes in one round trip, taps through gRPC, and starts no process", async () => {
    await device.open("Animation");
    const target = await device.refOf("Taps");
    const spawned = vi.fn();
    subscribe("child_process", spawned);
    wire.requests.length = 0;
    await device.run("observe");
    expect(wire.requests).toEqual([expect.stringMatching(/^GET \S+\/source /)]);
    await device.run("tap", { target, report: "nothing" });
    expect(wire.requests).toEqual([wire.requests[0], wire.requests[0]]);
    await device.run("screenshot");
    expect(wire.requests.slice(2)).toEqual([expect.stringContaining("dumpsys window displays")]);
    await device.run("shell", { command: "true" });
    unsubscribe("child_process", spawned);
    expect(spawned).not.toHaveBeenCalled();
    expect(await device.text()).toContain("Taps: 1");
  });

  it("finds a ref again after the layout has moved, and never taps something else", async () => {
    const { run, open, refOf, text, fails } = device;
    await open("Timing");
    const target = await refOf("Target");
    await run("tap", { target: "Shift" });
    await run("tap", { target });
    expect(await text()).toContain("Target pressed");
    await open("Form");
    await fails("tap", { target }, "REF_STALE");
    await fails("tap", { target: "Delete" }, "TARGET_AMBIGUOUS", "@e");
    await fails("tap", { x: 5 }, "BAD_ARGUMENTS");
    await fails("key", { key: "entr" }, "KEY_UNKNOWN", "enter");
    expect(await text()).toContain("Nothing yet");
  });

  it("keeps order, while a wait or a long command holds nobody up", async () => {
    const { run, open, fails } = device;
    await open("Timing");
    const stop = new AbortController();
    const waiting = run("waitFor", { text: "Loaded", timeoutMs: 60_000 });
    const steps = [
      run("tap", { target: "Load" }),
      run("waitFor", { text: "Loading", timeoutMs: 0 }),
    ];
    const sleeping = run("shell", { command: "sleep 600", timeoutMs: 600_000 }, stop.signal);
    await Promise.all([waiting, ...steps, run("waitFor", { text: "Loading", gone: true })]);
    stop.abort();
    await expect(sleeping).rejects.toMatchObject({ code: "CANCELLED" });
    const { hash } = await run("waitForIdle", { quietMs: 50 });
    await fails("waitForChange", { timeoutMs: 50 }, "WAIT_TIMEOUT");
    await run("back");
    expect(await run("waitForChange", { hash })).toMatchObject({ changed: true });
  });

  it("runs a batch as one, and says where it stopped", async () => {
    await device.open();
    const tap = (target: string) => ({ action: "tap", arguments: { target } });
    const [{ results }, { text }] = await Promise.all([
      device.run("batch", {
        steps: [
          tap("Taps: 0"),
          { action: "waitForIdle", arguments: { quietMs: 50 } },
          tap("Taps: 1"),
        ],
      }),
      device.run("observe"),
    ]);
    expect([results.length, text]).toEqual([3, expect.stringContaining("Taps: 2")]);
    await device.fails(
      "batch",
      { steps: [tap("Taps: 2"), tap("None"), tap("Taps: 3")] },
      "TARGET_NOT_FOUND",
      "Step 2",
    );
    expect(await device.text()).toContain("Taps: 3");
  });

  it("releases a key whose press is cancelled, and uses the clipboard", async () => {
    const stop = new AbortController();
    const press = device.run(
      "key",
      { key: "down", holdMs: 60_000, report: "nothing" },
      stop.signal,
    );
    await vi.waitUntil(
      async () =>
        (await running.guest.run(["logcat", "-d", "-s", "StandInKeys"])).endsWith(
          "down KEYCODE_DPAD_DOWN",
        ),
      20_000,
    );
    stop.abort();
    await expect(press).rejects.toMatchObject({ code: "CANCELLED" });
    expect(await keyLog()).toMatch(/up KEYCODE_DPAD_DOWN after \d{1,4} ms$/);
    await device.run("key", { key: "KEYCODE_F1", holdMs: 120, report: "nothing" });
    expect(await keyLog()).toMatch(/up KEYCODE_F1 after \d{3,} ms$/);
    await device.run("clipboard", { text: "né\n😀" });
    expect(await device.run("clipboard")).toEqual({ text: "né\n😀" });
  });

  it("restores a lost connection, and never sends input twice", async () => {
    const { run, open, fails, follow } = device;
    await open("Form");
    const log = follow({ tag: "Survivor" })[Symbol.asyncIterator]();
    const line = log.next();
    await run("tap", { target: "Name" });
    wire.cutAfter = /input text/;
    await fails("type", { text: "x" }, "INPUT_UNCERTAIN");
    await run("shell", { command: "log -t Survivor here" });
    expect((await line).value.text).toContain("here");
    await log.return();
    wire.cutAfter = /dumpsys activity/;
    expect(await run("currentApp")).toMatchObject({ package: APP });
    wire.cutAfter = /source/;
    await vi.waitFor(async () => expect(await fieldValue(device, "name")).toBe("x"), 10_000);
    expect(wire.requests.filter((request) => request.endsWith("input text x"))).toHaveLength(1);
  });

  it("restarts the tree server, and lets go while someone's tests run", async () => {
    const { guest } = running;
    await guest.run(["am", "force-stop", SERVER_PACKAGE]);
    await device.open();
    expect(await device.text()).toContain("Taps: 0");
    await device.run("install", { apks: [apkFile({ package: `${APP}.test`, instruments: APP })] });
    const runner = `${APP}.test/androidx.test.runner.AndroidJUnitRunner`;
    // Not through an action: Gradle and Appium come by their own connections.
    const tests = guest.run([
      "am",
      "instrument",
      "-w",
      "-e",
      "delayMs",
      "1000",
      "-e",
      "holdMs",
      "1500",
      runner,
    ]);
    await sleep(1200);
    await device.fails("observe", {}, "TREE_UNAVAILABLE", `${APP}.test`);
    expect(await device.run("home")).toEqual({ text: "Pressed HOME." });
    expect(await tests).toContain("OK (1 test)");
    expect(await device.text()).toMatch(/@e\d/);
  });

  it("gets any text through the shell and into a field unchanged", async () => {
    const awkward = fc.constantFrom(..."'\"\\$`%s \n!*?#;&|<>(){}~-", "%s", "\\n");
    const anything = fc
      .string({
        unit: fc.oneof(awkward, fc.string({ unit: "binary", minLength: 1, maxLength: 1 })),
      })
      .filter((text) => !text.includes("\0"));
    await fc.assert(
      fc.asyncProperty(anything, async (text) => {
        expect((await device.run("shell", { command: `print -rn -- ${quote(text)}` })).stdout).toBe(
          text,
        );
      }),
      { numRuns: 30 },
    );
    await device.open("Form");
    await device.run("tap", { target: "Notes" });
    const typable = fc.string({
      unit: fc.oneof({ arbitrary: awkward, weight: 12 }, fc.constantFrom("é", "語", "😀")),
      minLength: 1,
    });
    await fc.assert(
      fc.asyncProperty(typable, async (text) => {
        await device.run("type", { text, clear: true, report: "nothing" });
        expect(await fieldValue(device, "notes")).toBe(text);
      }),
      { numRuns: 15 },
    );
  });
});
