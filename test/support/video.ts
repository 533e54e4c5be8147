// What ffprobe and ffmpeg find in a recording.
import { execFileSync } from "node:child_process";
import { expect } from "vitest";

const output = (program: string, args: string[]) =>
  execFileSync(program, ["-v", "error", ...args], { maxBuffer: 2 ** 28, timeout: 120_000 });

/** It also decodes every frame, so the file is known to play. */
export function probe(file: string) {
  output("ffmpeg", ["-xerror", "-i", file, "-vf", "setpts=N/TB", "-f", "null", "-"]);
  const args = ["-show_streams", "-show_format", "-of", "json", file];
  const { streams, format } = JSON.parse(output("ffprobe", args).toString());
  const [video, audio] = ["video", "audio"].map((kind) =>
    streams.find(({ codec_type }) => codec_type === kind),
  );
  return { seconds: Number(format.duration), video, audio };
}

/** The times at which a level rises above `high`, after a while below it. */
function onsets(rows: { time: number; level: number }[], high: number) {
  const loud = rows.filter(({ level }) => level > high).map(({ time }) => time);
  return loud.filter((time, index) => time - (loud[index - 1] ?? -0.3) > 0.4);
}

function levels(file: string, source: string, filters: string, tag: string) {
  const graph = `${source}=/dev/stdin,${filters}`;
  const args = ["-v", "error", "-f", "lavfi", "-i", graph, "-of", "csv=p=0"];
  const entries = ["-show_entries", `frame=pts_time:frame_tags=${tag}`];
  // Through stdin, since a filter graph gives meaning to a path's characters.
  const words = ["-c", 'f=$1; shift; exec ffprobe "$@" <"$f"', "sh", file, ...args, ...entries];
  const text = execFileSync("sh", words, { timeout: 120_000 });
  return [...text.toString().matchAll(/^([\d.]+),(-?[\d.]+)/gm)].map(([, time, level]) => ({
    time: Number(time),
    level: Number(level),
  }));
}

export const flashesIn = (file: string) =>
  onsets(levels(file, "movie", "scale=16:16,signalstats", "lavfi.signalstats.YAVG"), 200);

function beepsIn(file: string) {
  const filters = "asetnsamples=96,astats=metadata=1:reset=1";
  return onsets(levels(file, "amovie", filters, "lavfi.astats.Overall.RMS_level"), -20);
}

export function expectInSync(file: string, atLeast: number) {
  const [flashes, beeps] = [flashesIn(file), beepsIn(file)];
  const apart = flashes.map((flash) => Math.min(...beeps.map((beep) => Math.abs(beep - flash))));
  const found = JSON.stringify({ flashes, beeps });
  expect(flashes.length, found).toBeGreaterThanOrEqual(atLeast);
  // The end may fall between a flash and its beep.
  expect(Math.max(...apart.slice(0, atLeast)), found).toBeLessThanOrEqual(0.05);
}
