import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { createRunner } from "../../../runtime/actions/runner.ts";
import { driverOf } from "../../support/action-device.ts";
import { probe } from "../../support/video.ts";

const size = { width: 64, height: 32 };
const streamOf = (...chunks) => ReadableStream.from(chunks);

/** A device without gRPC, whose `screenrecord` is the test's function. */
function deviceWith(screenrecord) {
  const start = async () => ({
    ...{ stdin: { close: async () => {} }, kill: () => {}, stdout: streamOf(), stderr: streamOf() },
    ...(await screenrecord()),
  });
  const session = {
    ...{ hasAdb: true, guest: { patience: 1, use: start }, server: { close: () => {} } },
    panel: async () => undefined,
    geometry: async () => size,
    camera: () => ({ capture: async () => ({ data: Buffer.alloc(64 * 32 * 4) }) }),
  };
  const runner = createRunner({ guest: () => session.guest, openSession: () => session });
  onTestFinished(() => runner.close());
  return driverOf(runner);
}

it("goes on when screenrecord reaches its limit, and keeps what it has when that fails", async () => {
  const source =
    "-v error -f lavfi -i testsrc=64x32 -frames:v 5 -pix_fmt yuv420p -profile:v baseline -slices 2 -f h264 -";
  const h264 = execFileSync("ffmpeg", source.split(" "));
  let runs = 0;
  const { run } = deviceWith(async () => {
    await sleep(100);
    if (++runs > 3) throw new Error("unplugged");
    return { stdout: streamOf(h264), exited: Promise.resolve(0) };
  });
  const { file, text } = await run("record", { durationMs: 60_000 });
  expect(text).toMatch(/picture only.*ended early.*unplugged/);
  expect(probe(file).video).toMatchObject({ ...size, nb_frames: "15" });
});

it("records screenshots where Android cannot encode", async () => {
  const { run, fails } = deviceWith(() => ({
    stderr: streamOf(Buffer.from("no codec")),
    exited: Promise.resolve(1),
  }));
  await fails("stopRecording", {}, "RECORDING_NOT_FOUND");
  const { file, text } = await run("record", { durationMs: 500, fps: 10 });
  expect(text).toContain("made of screenshots");
  expect(probe(file)).toMatchObject({ seconds: 0.5, video: { avg_frame_rate: "10/1" } });
});
