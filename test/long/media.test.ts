import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PNG } from "pngjs";
import { describe, expect, it, onTestFinished } from "vitest";
import { connect } from "../../runtime/client/index.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { otherEmulator } from "../support/other-emulator.ts";
import { onRealAndroid, scratchFolder } from "../support/project.ts";
import { patiently } from "../support/stand-in-guests.ts";
import { expectInSync, flashesIn, probe } from "../support/video.ts";
import { emulatorImage, serve } from "../unit/server/support.ts";

const small = { maxSize: 320 };

async function saved({ file }) {
  const path = join(scratchFolder(), file.name);
  await file.save(path);
  return path;
}

function pathWithoutFfmpeg() {
  const folder = join(scratchFolder(), "bin");
  mkdirSync(folder);
  for (const from of process.env.PATH.split(":").filter(existsSync))
    for (const name of readdirSync(from))
      if (name !== "ffmpeg" && existsSync(join(from, name)) && !existsSync(join(folder, name)))
        symlinkSync(join(from, name), join(folder, name));
  return folder;
}

/** Presses Ctrl-C once `isRecording`, as a terminal does: to the whole group. */
async function interruptRecord(words: string[], env: object, isRecording: () => boolean) {
  const file = join(scratchFolder(), "old.mp4");
  writeFileSync(file, "old");
  const args = [
    "record",
    "--duration-ms=600000",
    "--max-size=320",
    "--force",
    "-o",
    file,
    ...words,
  ];
  const child = spawn(process.execPath, [packagePath("dist/droidkiln.cjs"), ...args], {
    env: { ...process.env, ...env },
    detached: true,
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  await expect.poll(isRecording, patiently).toBe(true);
  await sleep(2500);
  process.kill(-child.pid, "SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
  return probe(file);
}

const holds = (folder: string, pattern: RegExp) => () =>
  readdirSync(folder, { recursive: true }).some((name) => pattern.test(String(name)));

// These drive the stand-in's pages, and it has no build for other processors.
describe.skipIf(onRealAndroid || process.arch !== "x64")("video", () => {
  it("keeps Vega's sound at its picture, and survives Ctrl-C and the emulator's end", async () => {
    const { open, env, discovery } = await otherEmulator({ vega: true });
    const device = await open();
    await device.enableGrpc();
    await device.startRecording({ ...small, fps: 60 });
    await expect(device.record()).rejects.toMatchObject({ code: "RECORDING_BUSY" });
    await device.remote(["play-pause"]);
    await sleep(4000);
    const file = await saved(await device.stopRecording());
    expect(probe(file).video.avg_frame_rate).toBe("60/1");
    expectInSync(file, 3);

    const TMPDIR = scratchFolder();
    const cut = await interruptRecord([], { ...env, TMPDIR }, holds(TMPDIR, /sound\.raw$/));
    expect([cut.seconds > 2, cut.audio.codec_name, readdirSync(TMPDIR)]).toEqual([true, "aac", []]);

    await device.startRecording(small);
    await sleep(1000);
    process.kill(Number(/pid_(\d+)/.exec(discovery)[1]));
    await expect.poll(() => existsSync(discovery), patiently).toBe(false);
    await sleep(500);
    const last = await device.stopRecording();
    expect(last.text).toContain("ended early");
    expect(probe(await saved(last)).seconds).toBeGreaterThan(0.9);
  });

  it("gives distinct frames over gRPC and adb, and records the picture alone over adb", async () => {
    const { open, show, port } = await otherEmulator();
    const [overGrpc, overAdb] = [await open(), await open({ serial: `127.0.0.1:${port}` })];
    await show("clock", "--ei fps 60");
    for (const device of [overGrpc, overAdb]) {
      const frames = [];
      for await (const { file, timeUs } of device.frames({ ...small, durationMs: 3000 }))
        frames.push({ name: file.name, timeUs, ...PNG.sync.read(Buffer.from(await file.bytes())) });
      expect(frames.length).toBeGreaterThan(2);
      for (const [index, frame] of frames.slice(1).entries()) {
        expect(frame).toMatchObject({ name: `${frame.timeUs}.png`, width: 180, height: 320 });
        expect(frame.timeUs).toBeGreaterThan(frames[index].timeUs);
        expect(frame.data.equals(frames[index].data)).toBe(false);
      }
      await expect(device.waitForPixels({ still: true, timeoutMs: 300 })).rejects.toMatchObject({
        code: "WAIT_TIMEOUT",
      });
    }

    await show("form");
    await overGrpc.tap({ x: 360, y: 390 });
    await overGrpc.type("Ada!");
    await overAdb.waitFor("Ada!");
    await expect(overGrpc.remote(["fast-forward"])).rejects.toMatchObject({ code: "KEY_UNKNOWN" });
    await expect(overAdb.remote(["ok:down"])).rejects.toMatchObject({ code: "INPUT_REFUSED" });
    await overAdb.remote(["fast-forward", "KEY_VOLUMEUP"]);
    expect((await overAdb.logcat({ tag: "StandInInput" })).text).toMatch(
      /FAST_FORWARD[^]*VOLUME_UP/,
    );

    const still = await overAdb.record({ ...small, durationMs: 2000 });
    expect(still.text).toContain("picture only: sound needs an emulator's gRPC");
    expect(probe(await saved(still))).toMatchObject({ seconds: 2, audio: undefined });
  });

  it.each([true, false])("comes from a device's server, with ffmpeg there: %s", async (has) => {
    const state = scratchFolder();
    const server = await serve(
      await emulatorImage(),
      [],
      has ? {} : { PATH: pathWithoutFfmpeg() },
      state,
    );
    await server.reaches("ready");
    const device = connect({ url: server.url, token: server.token() });
    await device.shell("am start -a android.settings.SETTINGS --es page beep");
    const recorded = await device.record({ ...small, durationMs: 4000 });
    const file = await saved(recorded);
    expect([recorded.sound, Math.round(probe(file).seconds)]).toEqual([has, 4]);
    if (has) expectInSync(file, 3);
    else
      expect([recorded.text, flashesIn(file).length > 1]).toEqual([
        expect.stringContaining("needs ffmpeg"),
        true,
      ]);
    // A caller who was cut off can still fetch it.
    expect(readFileSync(await saved(await device.stopRecording())).equals(readFileSync(file))).toBe(
      true,
    );

    const isNew = () => !holds(state, new RegExp(recorded.file.name))();
    expect((await interruptRecord(server.address, {}, isNew)).seconds).toBeGreaterThan(2);
  });
});
