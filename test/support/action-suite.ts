// One walk through the actions, on the stand-in's app. Each effect is read back from the device.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { PNG } from "pngjs";
import { expect } from "vitest";
import { makeApk } from "../stand-in/android/apk.ts";
import type { Act } from "./interfaces.ts";
import { scratchFolder, writeFiles } from "./project.ts";

const APP = "com.example.suite";
const CAMERA = "android.permission.CAMERA";
const AWKWARD = `-Zoë's "100%s" $HOME \\ 日本 🙂`;

function helpers(act: Act) {
  const say = async (name: string, args?: object) => (await act(name, args)).text;
  return {
    say,
    shows: (text: string) => act("waitFor", { text, timeoutMs: 60_000 }),
    fails: (name: string, args: object, code: string) =>
      expect(act(name, args)).rejects.toMatchObject({ code, hint: expect.stringMatching(/\w/) }),
    open: (page: string) =>
      act("batch", {
        steps: [
          { action: "launch", arguments: { package: APP, restart: true, report: "nothing" } },
          { action: "waitFor", arguments: { text: page, timeoutMs: 60_000 } },
          { action: "tap", arguments: { target: page } },
        ],
      }),
  };
}

async function appsAndFiles(act: Act) {
  const { say, shows, fails } = helpers(act);
  const content = randomBytes(300_000);
  const folder = writeFiles(scratchFolder(), {
    "base.apk": makeApk({ package: APP, permissions: [CAMERA], scheme: "suite" }),
    "de.apk": makeApk({ package: APP, split: "config.de" }),
    content,
  });
  const apks = ["base.apk", "de.apk"].map((name) => join(folder, name));
  expect(await say("install", { apks })).toContain(APP);
  expect(await say("apps")).toContain(APP);
  expect(await say("permissions", { package: APP, revoke: ["CAMERA"] })).toContain(
    `denied: ${CAMERA}`,
  );
  await act("openUrl", { url: "suite://a?b=c&d" });
  await shows("suite://a?b=c&d");
  expect(await say("currentApp")).toContain(APP);

  const path = "/data/local/tmp/it's a file";
  await act("push", { file: join(folder, "content"), path });
  expect((await act("pull", { path })).bytes.equals(content)).toBe(true);
  expect(
    await say("shell", { command: `rm "${path}" && log -t Suite gone && echo $((6 * 7))` }),
  ).toContain("42");
  await fails("pull", { path }, "FILE_NOT_FOUND");
  expect(await say("logcat", { tag: "Suite", lines: 1 })).toContain("gone");
}

async function lookAndAct(act: Act) {
  const { say, shows, fails, open } = helpers(act);
  await open("Form");
  const [, ref] = /(@e\d+).*Dark mode/.exec(await say("observe"));
  expect(await say("tap", { target: ref, report: "diff" })).toMatch(/Dark mode.*\b(on|checked)\b/);
  await act("type", { target: "Name", text: AWKWARD });
  expect(
    await say("type", { target: "Password", text: "hunter2", submit: true, report: "screen" }),
  ).not.toContain("hunter2");
  await shows(`Submitted ${AWKWARD} with a password of 7`);
  await fails("tap", { target: "Delete" }, "TARGET_AMBIGUOUS");
  await fails("tap", { target: "No such thing" }, "TARGET_NOT_FOUND");
  await fails("tap", { x: 16_000, y: 1 }, "POINT_OFF_SCREEN");
  await fails("key", { key: "back", repeat: 0 }, "BAD_ARGUMENTS");
  await fails("waitFor", { text: "Never", timeoutMs: 0 }, "WAIT_TIMEOUT");
  const { width, height } = PNG.sync.read(
    (await act("screenshot", { maxSize: 300, marks: true })).bytes,
  );
  expect(Math.max(width, height)).toBe(300);
}

async function theRest(act: Act, readsClipboard: boolean) {
  const { say, shows, fails, open } = helpers(act);
  await open("Gestures");
  await act("longPress", { target: "Hold me" });
  await shows("Held");
  await act("drag", { from: "Drag me", to: "Drop here" });
  await shows("Dropped");

  await open("List");
  await act("scroll", { direction: "down" });
  await act("swipe", { direction: "up" });
  expect(await say("observe")).not.toMatch(/Item 1\b/);
  await act("scrollTo", { text: "Item 60" });
  expect(await say("find", { text: "Item 60" })).toMatch(/@e\d+/);

  await open("Timing");
  await act("tap", { target: "Load" });
  await act("waitFor", { text: "Loading", gone: true, timeoutMs: 60_000 });
  expect(await say("waitForIdle", { quietMs: 100, report: "screen" })).toContain("Loaded");
  await act("waitForChange", { hash: "another" });
  await act("back");
  await act("tap", { target: "Notify" });
  expect(await say("notifications")).toContain("From the app");
  await act("clipboard", { text: AWKWARD });
  if (readsClipboard) expect(await say("clipboard")).toContain(AWKWARD);
  else await expect(act("clipboard")).rejects.toMatchObject({ code: "CLIPBOARD_UNAVAILABLE" });

  await act("rotate", { degrees: 90 });
  expect(await say("status")).toContain("rotation: 90");
  await act("rotate", { degrees: 0 });
  await act("setResolution", { width: 400, height: 800 });
  expect(await say("status")).toContain('{"width":400,"height":800}');
  await act("setResolution");

  await act("clearData", { package: APP });
  await act("intent", { component: `${APP}/.MainActivity`, extras: { code: "007" } });
  await shows("007");
  for (const [name, args] of [["recents"], ["home"], ["key", { key: "volume_up" }]])
    await act(name, args);
  expect(await say("logcat", { tag: "StandInInput", lines: 3 })).toMatch(
    /APP_SWITCH[^]*HOME[^]*VOLUME_UP/,
  );
  await act("stopApp", { package: APP });
  expect(await say("shell", { command: `pidof ${APP} || echo stopped` })).toContain("stopped");
  await act("shell", { command: "settings put global window_animation_scale 1" });
  await act("tune");
  await act("setTimezone", { zone: "Asia/Tokyo" });
  await fails("setTimezone", { zone: "Mars/Olympus" }, "SETTING_NOT_KEPT");
  expect(await say("shell", { command: "getprop persist.sys.timezone" })).toContain("Asia/Tokyo");
  expect(
    await say("shell", { command: "echo is $(settings get global window_animation_scale)" }),
  ).toContain("is 0");
}

export async function runActionSuite(act: Act, { whole, readsClipboard = true }) {
  await appsAndFiles(act);
  await lookAndAct(act);
  if (whole) await theRest(act, readsClipboard);
  await act("uninstall", { package: APP });
  await helpers(act).fails("launch", { package: APP }, "APP_NOT_FOUND");
}

export async function runStateSuite(act: Act) {
  const { say } = helpers(act);
  const note = (command: string) => say("shell", { command: `cd /data/local/tmp; ${command}` });
  await note("echo kept > note");
  await act("checkpoint", { name: "noted" });
  await note("echo lost > note");
  await act("rollback", { name: "noted" });
  await act("suspend");
  await expect(act("observe")).rejects.toMatchObject({ code: expect.stringMatching(/^DEVICE_/) });
  await act("resume");
  expect(await note("cat note")).toContain("kept");
  await act("reset");
  expect(await note("test -e note || echo clean")).toContain("clean");
}
