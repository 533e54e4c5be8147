// What must hold on every engine and over every kind of connection. The stand-in's app is installed.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";
import { expect, it } from "vitest";
import { apkFile, APP, type Driver } from "./action-device.ts";
import { scratchFolder, writeFiles } from "./project.ts";

const pixelsOf = ({ image }) => PNG.sync.read(Buffer.from(image, "base64"));

export async function fieldValue({ run }: Driver, id: string) {
  return (await run("find", { id })).elements[0].text;
}

export function screenCases(driver: () => Driver) {
  it("taps by ref, text and point, and tells what changed", async () => {
    const { run, open, refOf, text } = driver();
    await open();
    expect(await run("tap", { target: await refOf("Taps") })).toMatchObject({ changed: true });
    const { text: diff } = await run("tap", { target: "Taps: 1", report: "diff" });
    expect(diff).toMatch(/- @e\d+ button Taps: 1\n(.*\n)*\+ @e\d+ button Taps: 2/);
    expect(diff).not.toContain("Form");
    const [{ bounds }] = (await run("find", { id: "counter" })).elements;
    await run("tap", { x: bounds.left + 2, y: bounds.top + 2 });
    expect((await run("observe", { diff: true })).text).toMatch(/\+ @e\d+ button Taps: 3/);
    expect(await text()).toContain("Taps: 3");
  });

  it("types any text, appends, clears and masks a password", async () => {
    const { run, open, text, fails } = driver();
    await open("Form");
    await fails("type", { text: "x" }, "NO_FIELD_IN_FOCUS");
    await run("type", { target: "Name", text: `a b%s'"$(x)` });
    await run("type", { text: " Größe 日本😀\\n" });
    await run("type", { text: "!" });
    expect(await fieldValue(driver(), "name")).toBe(`a b%s'"$(x) Größe 日本😀\\n!`);
    await run("type", { text: "Ada", clear: true });
    const typed = await run("type", { target: "Password", text: "hunter2", report: "screen" });
    expect(typed.text).not.toContain("hunter2");
    await fails("type", { text: "ä" }, "TEXT_NOT_TYPABLE");
    await run("type", { text: "!", submit: true });
    expect(await text()).toContain("Submitted Ada with a password of 8");
  });

  it("holds, drags, swipes and scrolls", async () => {
    const { run, open, text, fails } = driver();
    await open("Gestures");
    expect((await run("longPress", { target: "Hold me", report: "screen" })).text).toContain(
      "Held",
    );
    await run("drag", { from: "Drag me", to: "Drop here", durationMs: 100 });
    expect(await text()).toContain("Dropped");
    await open("List");
    await fails("scrollTo", { text: "Item 0", direction: "up" }, "TARGET_NOT_FOUND", "the end");
    await run("scrollTo", { text: "Item 15" });
    expect((await run("tap", { target: "Item 15", report: "diff" })).text).toContain(
      "Opened Item 15",
    );
    await run("scroll", { direction: "up", amount: 1 });
    await run("swipe", { direction: "down" });
    expect(await text()).toMatch(/Item 1$/m);
  });

  it("keeps one coordinate space when the screen is turned or resized", async () => {
    const { run, open, fails } = driver();
    await open();
    const { screen } = await run("status");
    await fails(
      "tap",
      { x: screen.width, y: 0 },
      "POINT_OFF_SCREEN",
      `${screen.width}x${screen.height}`,
    );
    const changes = [
      ["rotate", {}, { width: screen.height, height: screen.width }],
      ["rotate", { degrees: 0 }, screen],
      ["setResolution", { width: 400, height: 600 }, { width: 400, height: 600 }],
      ["setResolution", {}, screen],
    ] as const;
    for (const [index, [name, args, size]] of changes.entries()) {
      await run(name, args);
      const [{ bounds }] = (await run("find", { id: "counter" })).elements;
      const shot = await run("screenshot", { maxSize: 300, marks: true });
      const { width, height, data } = pixelsOf(shot);
      expect(shot).toMatchObject({ screen: size, width, height });
      expect(Math.max(width, height)).toBe(300);
      const at = (x: number, y: number) =>
        4 * (Math.round(y * shot.scale) * width + Math.round(x * shot.scale));
      const corner = at(bounds.left, bounds.top);
      expect([...data.subarray(corner, corner + 3)]).toEqual([208, 0, 96]);
      // The button's own colour lies inside its bounds, and not beside them.
      const middle = (bounds.top + bounds.bottom) / 2;
      expect(data.readUInt32BE(at(bounds.right - 12, middle))).not.toBe(
        data.readUInt32BE(at(bounds.right + 12, middle)),
      );
      await run("tap", { x: bounds.right - 3, y: bounds.bottom - 3 });
      expect(await fieldValue(driver(), "counter")).toBe(`Taps: ${index + 1}`);
    }
    expect(pixelsOf(await run("screenshot", { maxSize: 0 }))).toMatchObject(screen);
    const { image, height } = await run("screenshot", { maxSize: 200, format: "jpeg" });
    expect(jpeg.decode(Buffer.from(image, "base64")).height).toBe(height);
  });
}

export function deviceCases(driver: () => Driver) {
  it("manages apps", async () => {
    const { run, fails, text } = driver();
    const name = "com.example.other";
    const apks = [
      apkFile({ package: name, split: "de", versionCode: 2 }),
      apkFile({ package: name, scheme: "other", versionCode: 2 }),
    ];
    expect(await run("install", { apks, grant: false })).toMatchObject({ package: name });
    await fails(
      "install",
      { apks: [apkFile({ package: name })] },
      "INSTALL_FAILED_VERSION_DOWNGRADE",
    );
    await fails(
      "install",
      { apks: [apkFile({ abis: ["mips"] })] },
      "INSTALL_FAILED_NO_MATCHING_ABIS",
    );
    expect((await run("apps")).packages).toEqual(expect.arrayContaining([APP, name]));
    expect((await run("apps")).packages).not.toContain("android");
    expect((await run("apps", { all: true })).packages).toContain("android");
    expect((await run("permissions", { package: name, grant: ["camera"] })).granted).toEqual([
      "android.permission.CAMERA",
    ]);
    expect((await run("permissions", { package: name, revoke: ["CAMERA"] })).granted).toEqual([]);
    await fails("permissions", { package: name, grant: ["NO_SUCH"] }, "GUEST_COMMAND_FAILED");
    await run("openUrl", { url: "other://a?b=1&c=$(d)" });
    expect(await run("currentApp")).toMatchObject({ package: name });
    expect(await text()).toContain("other://a?b=1&c=$(d)");
    await fails("openUrl", { url: "nobody:x" }, "ACTIVITY_NOT_FOUND");
    await run("intent", {
      action: "android.intent.action.VIEW",
      data: "other://b",
      extras: { who: "a b", count: 3 },
    });
    expect(await text()).toContain("a b");
    await run("tap", { target: "Notify" });
    expect((await run("notifications")).notifications).toContainEqual({
      package: name,
      title: "Hello",
      text: "From the app",
    });
    await run("stopApp", { package: name });
    expect((await run("currentApp")).package).not.toBe(name);
    await run("clearData", { package: name });
    expect((await run("launch", { package: name, report: "screen" })).text).toContain(
      "Launches: 1",
    );
    await run("uninstall", { package: name });
    for (const action of ["launch", "stopApp", "clearData", "uninstall"])
      await fails(action, { package: name }, "APP_NOT_FOUND");
  });

  it("copies files and runs commands", async () => {
    const { run, fails } = driver();
    const [content, path] = [randomBytes(300_000), "/data/local/tmp/it's new/ä $x.bin"];
    await run("push", { file: join(writeFiles(scratchFolder(), { a: content }), "a"), path });
    expect(readFileSync((await run("pull", { path })).file).equals(content)).toBe(true);
    await fails("pull", { path: "/dev/zero" }, "FILE_NOT_FOUND");
    await fails("push", { file: apkFile(), path: "/system/x" }, "FILE_REFUSED");
    expect(await run("shell", { command: "echo a; echo b >&2; exit 3" })).toMatchObject({
      status: 3,
      stdout: "a\n",
      stderr: "b\n",
    });
    await fails(
      "shell",
      { command: "echo begun; sleep 30", timeoutMs: 1000 },
      "SHELL_TIMEOUT",
      "begun",
    );
    await fails("shell", { command: "true\0; false" }, "BAD_ARGUMENTS");
  });

  it("reads and follows the log", async () => {
    const { run, follow } = driver();
    const tag = `T${randomBytes(3).toString("hex")}`;
    const log = (level: string, words: string) =>
      run("shell", { command: `log -p ${level} -t ${tag} ${words}` });
    await log("w", "earlier");
    const lines = follow({ tag, level: "warn" })[Symbol.asyncIterator]();
    const first = lines.next();
    await log("i", "quiet");
    await log("e", "loud");
    expect((await first).value.text).toMatch(/^[^\n]* loud$/);
    await lines.return();
    expect(await run("logcat", { tag, lines: 2 })).toEqual({
      text: expect.stringMatching(/^.* quiet\n.* loud$/),
      cut: true,
    });
    expect((await run("logcat", { contains: "channel read" })).text).toBe("");
  });
}
