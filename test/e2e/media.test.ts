import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { describe, expect, it } from "vitest";
import { mcpOnStdio, throughMcp } from "../support/interfaces.ts";
import { otherEmulator } from "../support/other-emulator.ts";
import { onRealAndroid } from "../support/project.ts";
import { expectInSync, probe } from "../support/video.ts";

// These drive the stand-in's pages, and it has no build for other processors.
describe.skipIf(onRealAndroid || process.arch !== "x64")("an emulator that others started", () => {
  it("is found once gRPC is on, and Vega is driven by commands and MCP", async () => {
    const { command, name, cwd, env, home, discovery } = await otherEmulator({ vega: true });
    const said: string[] = [];
    const run = async (status: number, ...words: string[]) => {
      const result = await command(...words);
      said.push(result.output);
      expect(result.status, result.output).toBe(status);
      return result.output;
    };
    expect(await run(1, "remote", "ok", "-d", name)).toContain("enable-grpc");
    expect(await run(0, "enable-grpc", "-d", name)).toContain(name);
    expect(await run(0, "devices")).toMatch(new RegExp(`${name} +phone +Vega`));

    const { hash } = JSON.parse(await run(0, "wait-for-pixels", "--still", "--json"));
    await run(0, "remote", "right*2", "ok");
    await run(0, "wait-for-pixels", hash);
    expect(await run(2, "remote", "menu", "home")).toContain("home does not reach apps on Vega");
    await run(0, "safe-area", "--background", "#101418", "-o", "clear.png");
    expect(await run(2, "observe")).toContain("NEEDS_ADB");
    expect(await run(2, "start-recording")).toContain("would end with this command");
    await run(0, "frames", "--duration-ms", "200", "-o", "frames");
    expect(readdirSync(join(cwd, "frames"))).toEqual([expect.stringMatching(/^\d{16}\.png$/)]);

    const act = throughMcp(await mcpOnStdio([], env));
    expect((await act("devices")).text).toContain(name);
    await act("useDevice", { name: "avd:phone" });
    await expect(act("tap", { x: 1, y: 1 })).rejects.toMatchObject({ code: "INPUT_REFUSED" });
    await act("key", { key: "menu" });
    const { text, bytes } = await act("safeArea");
    expect(text).toMatch(/^\d+ pixels in the outer 5% are not #101418: top [1-9]\d*, bottom 0/);
    expect([...PNG.sync.read(bytes).data.subarray(0, 4)]).toEqual([255, 0, 64, 255]);
    await run(1, "safe-area", "-o", "marked.png");

    const [, grpcToken] = /grpc.token=(.+)/.exec(readFileSync(discovery, "utf8"));
    const consoleToken = readFileSync(join(home, ".emulator_console_auth_token"), "utf8");
    await run(0, "devices", "--json");
    for (const token of [grpcToken, consoleToken]) expect(said.join()).not.toContain(token);
  });

  it("is recorded with each beep at its flash, and lets go of a cancelled key", async () => {
    const { open, show, adb, cwd, command } = await otherEmulator();
    const device = await open();
    const keyLog = () => adb("shell", "logcat -d -s StandInKeys");
    await show("tv");
    const stop = new AbortController();
    const keys = ["down*2", "ok", "KEY_A:down", "left:100000ms"];
    const held = device.remote({ keys, gapMs: 0 }, { signal: stop.signal });
    await expect.poll(keyLog, { timeout: 30_000 }).toContain("DPAD_LEFT");
    stop.abort(new Error("stopped"));
    await expect(held).rejects.toThrow("stopped");
    const edges = async () => (await keyLog()).match(/(?<=StandInKeys: )(down|up) \w+/g).join();
    await expect
      .poll(edges, { timeout: 30_000 })
      .toMatch(
        /(down \w*DPAD_DOWN,up \w*DPAD_DOWN,){2}down \w*DPAD_CENTER.*up \w*A,up \w*DPAD_LEFT$/,
      );

    await show("beep");
    const file = join(cwd, "beeps.mp4");
    await (await device.record({ durationMs: 4000, maxSize: 320 })).file.save(file);
    const { seconds, video, audio } = probe(file);
    expect(video).toMatchObject({ codec_name: "h264", avg_frame_rate: "30/1", nb_frames: "120" });
    expect([video.width, video.height, audio.codec_name]).toEqual([180, 320, "aac"]);
    expect(seconds).toBeCloseTo(4, 1);
    expectInSync(file, 3);

    const before = readFileSync(file);
    expect((await command("record", "-o", file)).stderr).toContain("FILE_EXISTS");
    expect(readFileSync(file).equals(before)).toBe(true);
  });
});
