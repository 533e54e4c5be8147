// Holds the stand-in's screens and its UiAutomator2 server to their strictness, with stock adb.
import { readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { makeApk } from "../stand-in/android/apk.ts";
import { freePort } from "../support/ports.ts";
import {
  patiently,
  startEmulator,
  startIso,
  type Workplace,
  workplace,
} from "../support/stand-in-guests.ts";

const APKS = resolve("node_modules/appium-uiautomator2-server/apks");
const RUNNER = "androidx.test.runner.AndroidJUnitRunner";
const SERVER = `io.appium.uiautomator2.server.test/${RUNNER}`;
const APP = "org.example.app";

async function exercise({ home, adb, sh, start }: Workplace, api: number) {
  const shell = (line: string) => adb("shell", line);
  const install = async (options: Parameters<typeof makeApk>[0]) => {
    writeFileSync(join(home, "app.apk"), makeApk(options));
    expect(await adb("install", "app.apk")).toContain("Success");
  };
  await install({ package: APP, permissions: ["android.permission.CAMERA"], scheme: "demo" });
  await install({ package: "org.example.test", instruments: APP });
  const launchers = "cmd package query-activities --components -a android.intent.action.MAIN -c";
  expect(await shell(`${launchers} android.intent.category.LAUNCHER`)).toBe(
    `com.android.settings/.Settings\n${APP}/.MainActivity`,
  );
  const open = (page: string) => shell(`am start -n ${APP}/.MainActivity --es page ${page}`);
  expect(await shell("am start -d demo://here --ei count 3")).not.toContain("Error");
  expect(await shell("uiautomator dump; cat /sdcard/window_dump.xml")).toMatch(
    /hierchary[^]*"demo:\/\/here".*"count=3"/,
  );

  expect(await shell(`am instrument -w ${SERVER}`)).toContain("INSTRUMENTATION_FAILED");
  for (const name of readdirSync(APKS).filter((file) => file.endsWith(".apk"))) {
    expect(await adb("install", join(APKS, name))).toContain("Success");
  }
  const server = start("adb", ["shell", `am instrument -w ${SERVER}`]);
  const port = await freePort();
  await adb("forward", `tcp:${port}`, "tcp:6790");
  let base = `http://127.0.0.1:${port}`;
  const call = async (path: string, body?: object) => {
    const reply = await fetch(base + path, body && { method: "POST", body: JSON.stringify(body) });
    return (await reply.json()).value;
  };
  await expect.poll(() => call("/status"), patiently).toMatchObject({ ready: true });
  expect(await call("/session/none/source")).toMatchObject({ error: "invalid session id" });
  base += `/session/${(await call("/session", { capabilities: {} })).sessionId}`;
  await call("/appium/settings", { settings: { waitForIdleTimeout: 0 } });
  const source = (): Promise<string> => call("/source");
  const centre = async (text: string) => {
    const line = (await source()).split("\n").find((node) => node.includes(`"${text}"`));
    const [left, top, right, bottom] = /\[.*\]/.exec(line!)![0].match(/\d+/g)!.map(Number);
    return `${(left + right) / 2} ${(top + bottom) / 2}`;
  };
  expect(await shell("uiautomator dump")).toBe("Killed");
  expect(await shell(`am instrument -w org.example.test/${RUNNER}`)).toContain(
    "already registered",
  );

  await open("form");
  expect(await call("/keys", { text: "a" })).toMatchObject({ error: "no such element" });
  await shell(`input tap ${await centre("Name")}; input text 'a%sb'; input keyevent DEL`);
  expect(await source()).toContain('text="a "');
  await call("/keys", { text: "é<😀", replace: true });
  await shell(`input tap ${await centre("Password")}`);
  await call("/keys", { text: "abc\\n" });
  expect(await source()).toMatch(/Submitted é&lt;&#128512; with a password of 3[^]*•••/);
  await call("/appium/device/set_clipboard", { content: "aGk=" });
  expect(await call("/appium/device/get_clipboard", {})).toBe(api >= 29 ? "" : "aGk=");

  await open("gestures");
  const [held, item, zone] = await Promise.all(["Hold me", "Drag me", "Drop here"].map(centre));
  await shell(`input swipe ${held} ${held} 900`);
  expect(await source()).toContain('"Held"');
  await shell(`input draganddrop ${item} ${zone}`);
  expect(await source()).toContain('"Dropped"');
  await open("list");
  await shell(`input swipe ${await centre("Item 8")} ${await centre("Item 2")}`);
  expect(await source()).not.toContain('"Item 5"');
  await open("timing");
  await shell(`input tap ${await centre("Load")}`);
  await expect.poll(source, patiently).toContain('"Loaded"');
  await shell(
    "settings put system accelerometer_rotation 0; settings put system user_rotation 1; wm size 600x800",
  );
  expect(await source()).toContain('rotation="1" width="800" height="600"');

  await open("main");
  await shell(`input tap ${await centre("Notify")}`);
  expect(await shell("dumpsys notification")).toContain("android.title=String [length=5]");
  expect(await shell("dumpsys notification --noredact")).toContain("android.title=String (Hello)");
  expect(await shell(`logcat -d --pid=$(pidof ${APP}) -m 1 -e started`)).toContain("StandInApp");
  expect(await shell(`pm grant ${APP} android.permission.READ_SMS`)).toContain("has not requested");
  await shell(`pm grant ${APP} android.permission.CAMERA`);
  expect(await shell(`dumpsys package ${APP}`)).toContain("CAMERA: granted=true");
  await open("animation");
  await shell("screenrecord --time-limit 3 /sdcard/moving.mp4");
  await adb("pull", "/sdcard/moving.mp4");
  const probe =
    await sh`ffprobe -v error -count_frames -of csv -show_entries stream=width,height,nb_read_frames moving.mp4`;
  expect(probe.text()).toMatch(/^stream,800,600,\d+\n$/);
  return { shell, server };
}

test.skipIf(process.arch !== "x64" /* as with Google's, there is no other build */)(
  "the emulator's screens answer input, and one client at a time reads them",
  async () => {
    const place = await workplace();
    await startEmulator(place);
    const { shell, server } = await exercise(place, 35);
    const recorded = (signal: string) =>
      shell(
        `screenrecord /sdcard/a.mp4 & sleep 1; kill -${signal} $(pidof screenrecord); wait; grep -c moov /sdcard/a.mp4`,
      );
    expect(await recorded("INT")).toBe("1");
    expect(await recorded("KILL")).toMatch(/^0/);
    await shell("am force-stop io.appium.uiautomator2.server");
    await server.exited;
    expect(await shell("uiautomator dump")).toBe("ERROR: could not get idle state.");
    expect(await shell(`am instrument -w org.example.test/${RUNNER}`)).toContain("OK (1 test)");
  },
);

test("so do the ISO's, whose server is open to the network until root closes it", async () => {
  const place = await workplace();
  const { exposed } = await startIso(place);
  const { shell } = await exercise(place, 28);
  const fromOutside = () => fetch(`http://127.0.0.1:${exposed}/status`, { method: "HEAD" });
  await fromOutside();
  const rule = "iptables -w -I INPUT ! -i lo -p tcp --dport 6790 -j DROP";
  expect(await shell(rule)).toContain("you must be root");
  expect(await shell(`echo '${rule}' | su 0`)).toBe("");
  await expect(fromOutside()).rejects.toThrow();
});
