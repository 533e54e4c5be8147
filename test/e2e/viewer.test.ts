import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { chromium, type Browser, type Page } from "playwright-core";
import { PNG } from "pngjs";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { remove } from "../../runtime/host/files.ts";
import { makeSocketFolder } from "../../runtime/server/unix-sockets.ts";
import { findProgram } from "../../scripts/setup/find-program.ts";
import { makeApk } from "../stand-in/android/apk.ts";
import {
  bootTimeout,
  droidkiln,
  droidkilnJson,
  execute,
  onRealAndroid,
  scratchFolder,
  sharedImage,
} from "../support/project.ts";
import {
  background,
  emulatorImage,
  forward,
  linkTo,
  serve,
  SERVER,
  slowly,
} from "../unit/server/support.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: findProgram("chromium") });
});
afterAll(() => browser.close());

/** A browser profile whose pages fail the test if they throw or break their content policy. */
async function newProfile(options = {}) {
  const profile = await browser.newContext({ viewport: { width: 1000, height: 720 }, ...options });
  const problems: string[] = [];
  profile.setDefaultTimeout(slowly.timeout);
  profile.on("weberror", (event) => problems.push(event.error().message));
  profile.on("console", (message) => {
    if (/Content Security|Trusted/.test(message.text())) problems.push(message.text());
  });
  onTestFinished(async () => {
    await profile.close();
    expect(problems).toEqual([]);
  });
  return async (url: string) => {
    const page = await profile.newPage();
    await page.goto(url);
    return page;
  };
}

const shows = (page: Page, state: string) =>
  expect.poll(() => page.getByRole("status").textContent(), slowly).toBe(state);
const control = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

/** For looking at the page with one's own eyes. */
async function keepPicture(page: Page, name: string) {
  const folder = process.env.VIEWER_PICTURES;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

/** Waits until the frame has that shape, and returns the point at those fractions of it. */
async function pointOf(page: Page, [width, height]: number[], x: number, y: number) {
  const box = async () =>
    (await page.locator("#frame").boundingBox()) ?? { x: 0, y: 0, width: 0, height: 1 };
  await expect
    .poll(() => box().then((b) => b.width / b.height), slowly)
    .toBeCloseTo(width / height, 1);
  const frame = await box();
  return [frame.x + x * frame.width, frame.y + y * frame.height] as const;
}

async function inputLog(address: string[]) {
  const { shell } = await forward(address);
  const lines = async () =>
    (await shell("logcat -d -s StandInInput")).match(/(tap|key|swipe) .*/g) ?? [];
  const expectTap = async ([width, height]: number[], x: number, y: number) => {
    await expect.poll(async () => (await lines()).at(-1), slowly).toMatch(/^tap/);
    const [, atX, atY] = (await lines()).at(-1)!.split(" ").map(Number);
    expect(Math.hypot(atX - x * width, atY - y * height)).toBeLessThan(height / 100);
    await shell("logcat -c");
  };
  return { shell, lines, expectTap };
}

async function savedScreenshot(page: Page) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    control(page, "Screenshot").click(),
  ]);
  return PNG.sync.read(readFileSync(await download.path()));
}

// The tests learn from the stand-in's log where input arrived.
describe.skipIf(onRealAndroid)("the viewer", () => {
  let image: string;
  beforeAll(async () => void (image = await emulatorImage()));

  it("follows a boot on QEMU, passes input on, and shares a view that cannot", async () => {
    const name = "checkout-tests";
    onTestFinished(async () => void (await droidkiln(["stop", name])), 120_000);
    const built = await sharedImage();
    const { screen } = JSON.parse(
      readFileSync(join(built.location, "manifest.json"), "utf8"),
    ).machine;
    const size = [screen.width, screen.height];
    const start = [
      "start",
      built.image,
      "--name",
      name,
      "--no-wait",
      "--cold",
      "--boot-timeout",
      bootTimeout,
    ];
    const [{ url }] = await droidkilnJson(start);
    const [open, link] = [await newProfile(), await linkTo([name])];
    const page = await open(link);
    await page.getByText(/^Booting, .* of at most/).waitFor();
    await keepPicture(page, "booting");
    expect(page.url()).toBe(`${url}/vnc.html`);
    await shows(page, "Ready");

    const { lines, expectTap } = await inputLog([name]);
    await page.mouse.click(...(await pointOf(page, size, 0.25, 0.85)));
    await expectTap(size, 0.25, 0.85);
    await page.keyboard.press("a");
    await expect.poll(lines, slowly).toEqual(["key KEYCODE_A"]);
    // Tab leaves the picture for the buttons.
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await control(page, "Home").click();
    await control(page, "Recents").click();
    const pressed = ["A", "BACK", "HOME", "APP_SWITCH"].map((key) => `key KEYCODE_${key}`);
    await expect.poll(lines, slowly).toEqual(pressed);
    expect(await savedScreenshot(page)).toMatchObject({
      width: screen.width,
      height: screen.height,
    });
    await keepPicture(page, "qemu");

    const stranger = await newProfile({ colorScheme: "dark" });
    const late = await stranger(link);
    await late.getByText("This link has been used already").waitFor();
    await keepPicture(late, "signed-out");
    await control(page, "Share").click();
    await page.getByRole("dialog").waitFor();
    await keepPicture(page, "share");
    const watcher = await stranger(await page.getByLabel("Link", { exact: true }).inputValue());
    await page.keyboard.press("Escape");
    await shows(watcher, "Ready");
    await pointOf(watcher, size, 0, 0);
    expect(await control(watcher, "Home").isDisabled()).toBe(true);
    await keepPicture(watcher, "view-only");
    const seen = await savedScreenshot(watcher);
    // The list of recent apps has three colours, and a picture that never arrived has one.
    expect(new Set(new Uint32Array(seen.data.buffer)).size).toBeGreaterThanOrEqual(3);

    // What a changed page could try: a button, and a click written straight to the VNC socket.
    const bypass = async () => {
      const key = sessionStorage.getItem("/") ?? "";
      const socket = new WebSocket(`ws://${location.host}/api/tunnels/vnc`, [
        "droidkiln-session",
        key,
      ]);
      const click = [1, 0].flatMap((buttons) => [5, buttons, 1, 144, 1, 244]);
      const update = [3, 0, 0, 0, 0, 0, 0, 1, 0, 1];
      for (const bytes of [
        [...new TextEncoder().encode("RFB 003.008\n")],
        [1],
        [1],
        [...click, ...update],
        [],
      ]) {
        await new Promise((resolve) => (socket.onmessage = resolve));
        socket.send(Uint8Array.from(bytes));
      }
      socket.close();
      const headers = { "droidkiln-session": key };
      return (await fetch("/api/actions/back", { method: "POST", headers })).status;
    };
    expect(await watcher.evaluate(bypass)).toBe(403);
    expect(await lines()).toEqual(pressed);
    expect(await page.evaluate(bypass)).toBe(200);
    await expect.poll(async () => (await lines()).join(), slowly).toContain("tap");
  });

  it("shows the emulator's window through x11vnc, turns it, and survives x11vnc's restart", async () => {
    const size = [540, 1200];
    const folder = await makeSocketFolder("vnc");
    onTestFinished(() => remove(folder));
    const socket = join(folder, "vnc");
    const xvfb = background("Xvfb", ["-displayfd", "1", "-screen", "0", `${size.join("x")}x24`]);
    const display = `:${String((await once(xvfb.child.stdout, "data"))[0]).trim()}`;
    const vncFlags = "-rfbport 0 -rfbportv6 -1 -no6 -nopw -shared -forever -noshm -nosel".split(
      " ",
    );
    const startVnc = () =>
      background("x11vnc", ["-display", display, "-unixsock", socket, ...vncFlags]);
    const device = await serve(image, ["--x-display", display, "--vnc-socket", socket]);
    await expect.poll(() => device.seen.output, slowly).toContain("waiting for the display");
    const vnc = startVnc();
    await device.reaches("ready");

    const open = await newProfile();
    const { stdout: link } = await execute(process.execPath, [
      SERVER,
      "sign-in",
      "--state",
      device.state,
    ]);
    const page = await open(link);
    const { shell, lines, expectTap } = await inputLog(device.address);
    await shell("input keyevent KEYCODE_MENU; logcat -c");
    await page.mouse.click(...(await pointOf(page, size, 0.8, 0.9)));
    await expectTap(size, 0.8, 0.9);
    await keepPicture(page, "emulator");

    await vnc.stop();
    await shows(page, "Connecting");
    await remove(socket);
    startVnc();
    await shows(page, "Ready");

    await control(page, "Rotate").click();
    await page.mouse.click(...(await pointOf(page, size.toReversed(), 0.2, 0.9)));
    await keepPicture(page, "rotated");
    await expectTap(size.toReversed(), 0.2, 0.9);
    await control(page, "Rotate").click();
    await pointOf(page, size, 0, 0);

    const drop = async (name: string, content: Buffer) => {
      const dataTransfer = await page.evaluateHandle(
        ([name, bytes]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([Uint8Array.from(bytes)], name));
          return transfer;
        },
        [name, [...content]],
      );
      await page.dispatchEvent("#frame", "dragover", { dataTransfer });
      await page.getByText("Drop an APK").waitFor();
      await keepPicture(page, "drop");
      await page.dispatchEvent("#frame", "drop", { dataTransfer });
    };
    await drop("notes.txt", Buffer.from("no app"));
    await page.getByText("notes.txt is not an APK").waitFor();
    await drop("shop.apk", makeApk({ package: "com.dropped" }));
    await page.getByText("com.dropped").waitFor();
    expect(await shell("pm path com.dropped")).toMatch(/^package:/);

    const waiting = await open(`${device.url}/?autoconnect=false&view_only=true`);
    await control(waiting, "Connect").click();
    await waiting.mouse.click(...(await pointOf(waiting, size, 0.5, 0.5)));
    expect(await control(waiting, "Back").isDisabled()).toBe(true);
    await waiting.close();

    const onPhone = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
    const phone = await (await newProfile({ ...onPhone, colorScheme: "dark" }))(device.url);
    await phone.getByLabel("Token").fill(device.token());
    await control(phone, "Sign in").click();
    const spot = await pointOf(phone, size, 0.3, 0.9);
    expect(await lines()).toEqual([]);
    await phone.touchscreen.tap(...spot);
    await expectTap(size, 0.3, 0.9);
    await control(phone, "Type").tap();
    await phone.keyboard.insertText("hi");
    await expect.poll(lines, slowly).toEqual(["key KEYCODE_H", "key KEYCODE_I"]);
    await keepPicture(phone, "phone");
    expect(await phone.evaluate("controls.scrollWidth <= innerWidth")).toBe(true);

    await device.stop();
    await shows(page, "Offline");
  });

  it("shows a failure as text, and is opened by a browser that never sees the link in its arguments", async () => {
    const name = "<img src=x> & <b>bold</b>";
    const flags = ["--name", name, "--x-display", ":none", "--vnc-socket", await idleSocket()];
    const device = await serve(image, flags);
    await device.reaches("failed");
    const folder = scratchFolder();
    const [program, noted] = [join(folder, "browser"), join(folder, "url")];
    writeFileSync(
      program,
      '#!/bin/sh\nprintf %s "$1" > "$NOTED.new" && mv "$NOTED.new" "$NOTED"\n',
      { mode: 0o755 },
    );
    const viewing = droidkilnJson(["view", ...device.address], {
      env: { BROWSER: program, NOTED: noted },
    });
    await expect.poll(() => existsSync(noted), slowly).toBe(true);
    expect(readFileSync(noted, "utf8")).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
    const page = await (await newProfile())(readFileSync(noted, "utf8"));
    expect(await viewing).toEqual({ url: device.url, viewOnly: false, opened: true });
    await shows(page, "Failed");
    expect(await page.getByRole("heading", { level: 1 }).textContent()).toBe(name);
    await page.getByText("could not connect to display").waitFor();
    await keepPicture(page, "failed");
  });
});

/** Stands where a VNC server would, so that the emulator is started on a display that is not there. */
async function idleSocket() {
  const folder = await makeSocketFolder("vnc");
  const server = createServer((socket) => socket.destroy()).listen(join(folder, "vnc"));
  onTestFinished(() => (server.close(), remove(folder)));
  return join(folder, "vnc");
}
