// Records raw frames, and an emulator's sound, through ffmpeg.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../../schemas/errors.ts";
import { SOUND, type Controller } from "../../engines/emulator/controller.ts";
import { nowUs, pause, type Feed } from "./feed.ts";
import { Ffmpeg } from "./ffmpeg.ts";
import { SoundTrack } from "./sound-track.ts";
import type { Take, TakeOptions } from "./take.ts";
import { VideoTrack } from "./video-track.ts";

const [VIDEO_FILE, SOUND_FILE] = ["video.mp4", "sound.raw"];
/** No frame is expected to arrive later than this after its time. */
const LATEST_MS = 1000;
/** The packet that holds the last moment is sent after it. */
const LAST_PACKET_MS = 60;

export interface Source {
  feed: Feed;
  quarterTurns: number;
  /** Where the sound comes from, if any is wanted. */
  speaker?: Controller;
}

/** The sound is added last, so a silence never makes ffmpeg wait with frames in its memory. */
async function combine(options: TakeOptions, lengthMs: number, hasSound: boolean): Promise<void> {
  const { folder, file, fps } = options;
  // ffmpeg 7 repeats the last frame for as long as the one before it lasted.
  const video = ["-t", `${Math.round(lengthMs - 500 / fps)}ms`, "-i", VIDEO_FILE];
  const sound = ["-f", "s16le", "-ar", String(SOUND.rate), "-ac", "2", "-i", SOUND_FILE];
  const aac = ["-c:a", "aac", "-aac_coder", "fast", "-b:a", "160k"];
  const output = ["-c:v", "copy", "-movflags", "+faststart", "-y", file];
  const args = [...video, ...(hasSound ? [...sound, ...aac] : []), ...output];
  await new Ffmpeg(args, folder).finish();
  await Promise.all([VIDEO_FILE, SOUND_FILE].map((name) => rm(join(folder, name))));
}

export async function encodedTake(source: Source, options: TakeOptions): Promise<Take> {
  const { feed, quarterTurns, speaker } = source;
  const { folder, fps, durationMs } = options;
  const sound = new SoundTrack(join(folder, SOUND_FILE));
  const video = new VideoTrack(feed.first, { folder, fps, quarterTurns, file: VIDEO_FILE });
  const [over, broken, remarks] = [new AbortController(), new AbortController(), [] as string[]];
  const startUs = nowUs();
  const msAt = (timeUs: number): number => (timeUs - startUs) / 1000;
  let endMs = durationMs;

  const watching = feed
    .follow(over.signal, (frame) => {
      video.show(Math.min(msAt(frame.timeUs), endMs), frame);
    })
    .catch((error: unknown) => {
      remarks.push(`It ended early, when the picture was lost: ${messageOf(error)}`);
      broken.abort();
    });
  const listening = speaker
    ?.followSound(over.signal, (packet, endUs) => {
      if (msAt(endUs) < endMs + LATEST_MS) sound.add(packet, msAt(endUs));
    })
    .catch((error: unknown) => remarks.push(`The sound was lost: ${messageOf(error)}`));
  video.exited.catch(() => broken.abort());
  // The clock jumps when the host has slept.
  const elapsedMs = (): number => Math.min(durationMs, msAt(nowUs()));
  const ticker = setInterval(() => video.show(elapsedMs() - LATEST_MS), LATEST_MS);
  options.onStarted();

  await pause(durationMs, AbortSignal.any([options.stop, broken.signal]));
  clearInterval(ticker);
  endMs = elapsedMs();
  await pause(LAST_PACKET_MS, broken.signal);
  over.abort();
  await Promise.all([watching, listening]);
  const lengthMs = await video.finish(endMs).finally(() => sound.finish(Math.max(endMs, 50)));
  await combine(options, lengthMs, speaker !== undefined);

  if (video.dropped > 0)
    remarks.push(
      `${video.dropped} frames were dropped on a busy host; lower \`maxSize\` or \`fps\`.`,
    );
  const [across, down] = [feed.first.width & ~1, feed.first.height & ~1];
  const size = quarterTurns % 2 ? { width: down, height: across } : { width: across, height: down };
  return { ...size, durationMs: lengthMs, sound: speaker !== undefined, remarks };
}
