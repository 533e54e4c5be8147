import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { keyCode, keyName } from "../../../runtime/actions/input/keys.ts";
import { ShellInput } from "../../../runtime/actions/input/shell-input.ts";
import { parseRawCapture } from "../../../runtime/actions/pictures/cameras.ts";
import { drawMarks } from "../../../runtime/actions/pictures/marks.ts";
import { decodePng, encode, fitWithin, resize } from "../../../runtime/actions/pictures/picture.ts";
import { AdbClient } from "../../../runtime/android/adb-client.ts";
import { AdbServer, parseDevices } from "../../../runtime/android/adb-server.ts";
import { parseNotifications } from "../../../runtime/android/dumps.ts";
import { logMatcher, parseLogLine } from "../../../runtime/android/log-lines.ts";

const signal = new AbortController().signal;
const grey = (width: number, ...levels: number[]) => ({
  width,
  height: levels.length / width,
  data: Buffer.from(levels.flatMap((level) => [level, level, level, 255])),
});

describe("input", () => {
  it("carries any ASCII through a real shell and `input text`'s own rule", async () => {
    const unit = fc.oneof(
      fc.constantFrom("%", "s", "%s", "'", "\n", "\t", "\\"),
      fc.string({ unit: "grapheme-ascii", maxLength: 40 }),
    );
    await fc.assert(
      fc.asyncProperty(fc.string({ unit }), async (text) => {
        const lines = [];
        const guest = {
          shell: async (line) => (lines.push(line), { status: 0, stdout: "", stderr: "" }),
        };
        await new ShellInput(guest, 35).type(text, signal);
        const script = `input() { printf '%s\\0' "$2"; }\n${lines.join("\n")}`;
        const pieces = execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\0");
        expect(pieces.map((piece) => piece.replaceAll("%s", " ")).join("")).toBe(text);
      }),
    );
  });

  it("keeps typed text out of the error of a lost connection", async () => {
    class Lost extends AdbClient {
      patience = 1;
      connect = async () => () => Promise.reject(new Error("it was lost"));
    }
    await expect(new ShellInput(new Lost(), 35).type("hunter2", signal)).rejects.toThrow(
      /^`input text` failed: it was lost$/,
    );
  });

  it.each([
    ["back", 4],
    ["KEYCODE_VOLUME_UP", 24],
    ["volume-up", 24],
    ["ArrowDown", 20],
    ["Backspace", 67],
    ["KEYCODE_1", 8],
    ["66", 66],
    ["paste", 279],
  ])("knows the key %s", (name, code) => {
    expect([keyCode(name), keyCode(keyName(code).replace(/^\d$/, "KEYCODE_$&"))]).toEqual([
      code,
      code,
    ]);
  });

  it.each(["", "constructor", "unknown", 0, -1, 5000])("knows no key %j", (name) => {
    expect(() => keyCode(name)).toThrow("There is no key");
  });
});

describe("pictures", () => {
  it("are averaged, and lose the bars around a screen of another shape", () => {
    expect(resize(grey(2, 0, 100, 100, 200), { width: 1, height: 1 })).toEqual(grey(1, 100));
    expect(resize(grey(4, 0, 7, 9, 0), { width: 2, height: 1 })).toEqual(grey(2, 7, 9));
  });

  it("keep a plain colour at any size, and take marks anywhere", () => {
    const side = fc.integer({ min: 1, max: 12 });
    const place = fc.integer({ min: -50, max: 100 });
    fc.assert(
      fc.property(
        side,
        side,
        side,
        side,
        place,
        place,
        (width, height, across, down, left, top) => {
          const picture = resize(grey(width, ...Array(width * height).fill(9)), {
            width: across,
            height: down,
          });
          expect(picture).toEqual(grey(across, ...Array(across * down).fill(9)));
          drawMarks(
            picture,
            [{ ref: "@e1234567890", bounds: { left, top, right: 60, bottom: 60 } }],
            1,
          );
          expect(picture).not.toEqual(grey(across, ...Array(across * down).fill(9)));
        },
      ),
    );
  });

  it("are never enlarged", () => {
    expect(fitWithin({ width: 1080, height: 2400 }, 1280)).toMatchObject({
      width: 576,
      height: 1280,
    });
    expect(fitWithin({ width: 10, height: 20 }, 1280)).toEqual({ width: 10, height: 20, scale: 1 });
  });

  it.each([12, 16])(
    "are read after a header of %i bytes, whatever their fourth byte says",
    async (length) => {
      const header = Buffer.from(Uint32Array.of(1, 1, 2, 1).buffer, 0, length);
      const picture = parseRawCapture(Buffer.concat([header, Buffer.from([1, 2, 3, 0])]));
      expect([...(await decodePng(await encode(picture, "png"))).data]).toEqual([1, 2, 3, 255]);
      expect(parseRawCapture(header.subarray(0, 12))).toBeUndefined();
    },
  );
});

describe("Android's output", () => {
  it("gives an app's log lines across a crash and a restart", () => {
    const lines = [
      [7, "Process: com.a, PID: 7"],
      [1, "Start proc 8:com.a/u0a1 for activity"],
      [1, "Start proc 9:com.ab/u0a2 for activity"],
      [8, "mine"],
      [9, "other"],
    ].map(([pid, message]) =>
      parseLogLine(`01-02 03:04:05.678  ${pid}  ${pid} I Tag     : ${message}`),
    );
    expect(
      lines.filter(logMatcher({ package: "com.a", level: "info" }, [])).map(({ pid }) => pid),
    ).toEqual(["7", "8"]);
  });

  it("gives a notification whose text spans lines, and none that is snoozed", () => {
    const record = (name: string) =>
      `    NotificationRecord(0x1: pkg=${name} id=1)\n            extras={\n                android.text=SpannableString (a (b)\n  Note: c)\n            }\n`;
    const dump = `  Notification List:\n${record("com.a")}  \n  Enqueued Notification List:\n${record("com.b")}`;
    expect(parseNotifications(dump)).toEqual([{ package: "com.a", text: "a (b)\n  Note: c" }]);
  });

  it("gives devices whose serial or state has spaces", () => {
    const listing =
      "adb-X (2)._adb-tls-connect._tcp device model:P\nAB12   no permissions (user x); see [y] usb:1\n";
    expect(parseDevices(listing)).toEqual([
      { serial: "adb-X (2)._adb-tls-connect._tcp", state: "device", model: "P" },
      { serial: "AB12", state: "no permissions" },
    ]);
  });
});

it("finds the adb server as adb does, and says when there is none", async () => {
  const envs = [
    {},
    { ANDROID_ADB_SERVER_PORT: "7" },
    { ADB_SERVER_SOCKET: "tcp:8" },
    { ADB_SERVER_SOCKET: "tcp:[::1]:9" },
  ];
  expect(envs.map((env) => new AdbServer(env).name)).toEqual([
    "127.0.0.1:5037",
    "127.0.0.1:7",
    "127.0.0.1:8",
    "::1:9",
  ]);
  expect(() => new AdbServer({ ANDROID_ADB_SERVER_PORT: "x" })).toThrow("no address");
  const absent = new AdbServer({
    ADB_SERVER_SOCKET: `localfilesystem:${import.meta.dirname}/none`,
  });
  await expect(absent.devices()).rejects.toMatchObject({ code: "ADB_SERVER_ABSENT" });
});

it("gives up on an adb server that stops in the middle of its answer", async () => {
  const server = createServer((socket) => socket.on("error", String).resume().write("OKAY00"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void (vi.useRealTimers(), server.close()));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const timers = vi.spyOn(globalThis, "setTimeout");
  const listing = new AdbServer({ ADB_SERVER_SOCKET: `tcp:${server.address().port}` }).devices();
  // The first deadline is for the OKAY.
  while (timers.mock.calls.length < 2) await new Promise(setImmediate);
  vi.runAllTimers();
  await expect(listing).rejects.toThrow("middle of its answer");
});
