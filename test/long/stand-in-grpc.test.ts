// Holds the stand-in emulator's gRPC service and console to their strictness.
import { credentials, loadPackageDefinition, Metadata } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { patiently, startEmulator, workplace } from "../support/stand-in-guests.ts";

type Message = { image: Buffer; timestampUs: number; timestamp: number; format: object };

function controller(home: string, discovery: string) {
  const value = (key: string) => readFileSync(discovery, "utf8").split(`${key}=`)[1].split("\n")[0];
  const proto = loadSync(join(home, "emulator/lib/emulator_controller.proto"), { longs: Number });
  const Client = ["android", "emulation", "control", "EmulatorController"].reduce(
    (scope, name) => Reflect.get(scope, name),
    Object(loadPackageDefinition(proto)),
  );
  const client = new Client(`127.0.0.1:${value("grpc.port")}`, credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
  });
  onTestFinished(() => client.close());
  const metadata = new Metadata();
  metadata.set("authorization", `Bearer ${value("grpc.token")}`);
  const call = (name: string, request = {}): Promise<Message> =>
    promisify(client[name].bind(client))(request, metadata);
  const stream = (name: string, request: object) => {
    const received: Message[] = [];
    const running = client[name](request, metadata).on("error", () => undefined);
    running.on("data", (message: Message) => received.push(message));
    onTestFinished(() => running.cancel());
    return received;
  };
  return { call, stream };
}

const small = { format: 1, width: 90, height: 900 };

describe.skipIf(process.arch !== "x64" /* as with Google's, there is no other build */)(
  "gRPC",
  () => {
    test("takes keys and touches, and streams a flash with its beep", async () => {
      const place = await workplace();
      const { discovery } = await startEmulator(place);
      const { call, stream } = controller(place.home, discovery);
      const shell = (line: string) => place.adb("shell", line);
      expect((await call("getScreenshot", small)).format).toMatchObject({ width: 90, height: 160 });
      expect((await call("getScreenshot", { format: 2, width: 90 })).image).toHaveLength(
        720 * 1280 * 3,
      );

      await shell("am start -a android.settings.SETTINGS --es page form");
      for (const pressure of [1, 0])
        await call("sendTouch", { touches: [{ x: 360, y: 390, pressure }] });
      await call("sendKey", { text: "Hé!" });
      for (const [codeType, keyCode] of [0x070004, 48, 54, 0x20, 0x0e].entries()) {
        await call("sendKey", { codeType, keyCode, eventType: 2 });
      }
      await call("setClipboard", { text: "ü" });
      await call("sendKey", { key: "Control" });
      await call("sendKey", { key: "v", eventType: 2 });
      await call("sendKey", { key: "Control", eventType: 1 });
      expect(await shell("uiautomator dump; cat /sdcard/window_dump.xml")).toContain('"H!abcdeü"');

      const [frames, packets] = [
        stream("streamScreenshot", small),
        stream("streamAudio", { format: 1 }),
      ];
      await sleep(500);
      expect([frames.length, packets.length]).toEqual([1, 0]);
      await shell("am start -a android.settings.SETTINGS --es page beep");
      await expect.poll(() => packets.length, patiently).toBeGreaterThan(0);
      const flash = frames.find(({ image }) => image.every((byte) => byte === 255))!;
      expect(packets[0].timestamp - flash.timestampUs).toBe(30_000);
    });

    test("is off on Vega until the console asks, and takes only evdev codes there", async () => {
      const place = await workplace();
      const { discovery, consolePort } = await startEmulator(place, true);
      const tell = (...lines: string[]) => {
        const socket = connect(consolePort, "127.0.0.1");
        socket.write(lines.map((line) => `${line}\n`).join(""));
        return text(socket);
      };
      expect(await tell("grpc 8554", "quit")).toContain("KO: unknown command");
      expect(existsSync(discovery)).toBe(false);
      expect(await place.connect("shell", "echo reached")).not.toBe("reached");
      const token = readFileSync(join(place.home, ".emulator_console_auth_token"), "utf8");
      tell(`auth ${token}`, "grpc 8554").catch(() => undefined);
      await expect.poll(() => existsSync(discovery), patiently).toBe(true);

      const { call, stream } = controller(place.home, discovery);
      const frames = stream("streamScreenshot", small);
      const picture = async () => (await call("getScreenshot", small)).image;
      const first = await picture();
      await call("sendKey", { key: "ArrowRight", eventType: 2 });
      expect((await picture()).equals(first)).toBe(true);
      await call("sendKey", { codeType: 1, keyCode: 106, eventType: 2 });
      expect((await picture()).equals(first)).toBe(false);
      await sleep(300);
      expect(frames).toHaveLength(1);
    });
  },
);
