import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { PNG } from "pngjs";
import { expect, it } from "vitest";
import { parseStroke } from "../../../runtime/actions/handlers/remote.ts";
import { evdevCodes } from "../../../runtime/actions/input/evdev.ts";
import { codeOn, remoteKey } from "../../../runtime/actions/input/remote-keys.ts";
import { AccessUnits } from "../../../runtime/actions/media/access-units.ts";
import { Backlog } from "../../../runtime/actions/media/backlog.ts";
import { checkSafeArea } from "../../../runtime/actions/media/safe-area.ts";
import { SoundTrack } from "../../../runtime/actions/media/sound-track.ts";
import { letterbox } from "../../../runtime/actions/media/video-track.ts";
import { goldfishKeys } from "../../stand-in/android/system/keys.ts";
import { scratchFolder } from "../../support/project.ts";

const plain = (width, height, level) => ({
  width,
  height,
  data: Buffer.alloc(width * height * 4, level),
});

it("sends each keyboard its own code for a key", () => {
  const codes = (keyboard) =>
    ["ok", "back", "home", "Play/Pause", "fast_forward", "KEY_ESC", "key_red"].map((name) =>
      codeOn(keyboard, remoteKey(name)),
    );
  expect(codes("vega")).toEqual([96, 158, undefined, 164, 208, undefined, 0x18e]);
  expect(codes("emulator")).toEqual([232, 158, 102, 164, undefined, undefined, undefined]);
  for (const name of evdevCodes.keys()) {
    const key = remoteKey(`KEY_${name}`);
    const arrives = goldfishKeys.get(codeOn("emulator", key));
    if (arrives) expect(arrives).toBe(key.android);
  }
});

it("reads repeats and holds, and refuses anything else by name", () => {
  expect(["down*3", "ok:800ms*2", "ok:up"].map(parseStroke)).toMatchObject([
    { how: "press", times: 3 },
    { how: 800, times: 2 },
    { how: "up", times: 1 },
  ]);
  expect(() => parseStroke("rewnd")).toThrow('"rewind"');
  const parts = fc.constantFrom("ok", "KEY_", "constructor", ":", "*", "0", "7", "ms", "down", " ");
  fc.assert(
    fc.property(fc.array(parts), (words) => {
      try {
        expect(parseStroke(words.join("")).times).toBeGreaterThan(0);
      } catch (error) {
        expect(error.code).toMatch(/BAD_ARGUMENTS|KEY_UNKNOWN/);
      }
    }),
  );
});

it("counts exactly the pixels in the margin", () => {
  const picture = plain(200, 100, 16);
  const inside = [
    [10, 5],
    [189, 94],
  ];
  for (const [x, y] of [...inside, [0, 0], [9, 50], [190, 50], [100, 4], [100, 95]])
    picture.data[(y * 200 + x) * 4 + 1] = 33;
  const limits = { marginPercent: 5, tolerance: 16 };
  const { counts, background } = checkSafeArea(picture, limits);
  expect([background, counts]).toEqual([
    0x101010,
    { top: 2, bottom: 1, left: 2, right: 1, total: 5 },
  ]);
  expect(checkSafeArea(picture, { ...limits, tolerance: 17 }).counts.total).toBe(0);
  expect(checkSafeArea(picture, { ...limits, background: 0xffffff }).counts.total).toBe(
    200 * 100 - 180 * 90,
  );
});

it("keeps frames in order through memory and disk, and says when both are full", async () => {
  const folder = scratchFolder();
  const backlog = new Backlog(folder, 3 * 24, 2 * 24);
  const add = (timeUs) => backlog.add({ ...plain(3, 2, timeUs), timeUs });
  [1, 2, 3, 4, 5].forEach(add);
  expect(() => add(6)).toThrow("later ones are missing");
  for (const level of [1, 2, 3, 4, 5]) {
    const { data } = PNG.sync.read(readFileSync((await backlog.take()).file));
    expect(data).toEqual(Buffer.alloc(24, Buffer.of(level, level, level, 255)));
  }
  expect([backlog.take(), readdirSync(folder).length]).toEqual([undefined, 5]);
});

it("joins packets whose times wander, and keeps a silence's length", () => {
  const file = join(scratchFolder(), "sound");
  const track = new SoundTrack(file);
  for (const endMs of [10, 50, 61, 110, 5030]) track.add(Buffer.alloc(30 * 192, 1), endMs);
  track.finish(5100);
  const samples = readFileSync(file);
  const edges = [samples.indexOf(0), samples.indexOf(1, 100 * 192), samples.length];
  expect(edges.map((at) => at / 192)).toEqual([100, 5000, 5100]);
});

it("puts a turned screen in the middle", () => {
  const column = letterbox(plain(4, 2, 9), { width: 2, height: 3 }).filter((_, at) => at % 8 === 0);
  expect([...column]).toEqual([0, 9, 0]);
});

it("finds the same pictures however an H.264 stream is cut", () => {
  const pictures = [
    "0000000167aa0000000168bb000000016588cc0000016511",
    "00000001419a000003",
    "0000010605dd000001419b",
  ];
  const stream = Buffer.from(pictures.join(""), "hex");
  fc.assert(
    fc.property(fc.array(fc.nat(stream.length)), (cuts) => {
      const [units, edges] = [new AccessUnits(), [0, ...cuts.sort((a, b) => a - b)]];
      const found = edges.flatMap((from, index) =>
        units.add(stream.subarray(from, edges[index + 1]), 0),
      );
      expect(
        [...found, ...units.rest()].map(({ data, isKey }) => [data.toString("hex"), isKey]),
      ).toEqual(pictures.map((picture, index) => [picture, index === 0]));
    }),
  );
});
