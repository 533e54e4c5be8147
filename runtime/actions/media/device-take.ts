// Records with Android's own encoder, which needs no ffmpeg and has no sound. Its stream comes over
// adb as it is made, so nothing is left on the device and its limit of 180 s does not show.
import { join } from "node:path";
import { messageOf } from "../../../schemas/errors.ts";
import type { Size } from "../../../schemas/generated/actions.ts";
import type { AdbClient } from "../../android/adb-client.ts";
import { Head, startProcess } from "../../android/process.ts";
import { untilAborted } from "../../host/abort.ts";
import { fitWithin } from "../pictures/picture.ts";
import { AccessUnits } from "./access-units.ts";
import { pause } from "./feed.ts";
import { recordingFailed } from "./ffmpeg.ts";
import { Mp4File } from "./mp4-file.ts";
import type { Take, TakeOptions } from "./take.ts";
import { BIT_RATE } from "./video-track.ts";

const FIRST_PICTURE_MS = 15_000;
/** A picture that is arriving at the end gets this long, so that it is not cut. */
const QUIET_MS = 100;
const LONGEST_TAIL_MS = 1000;

class Screenrecord {
  /** When the first picture came, and the last bytes. */
  startedAt: number | undefined;
  heardAt = 0;
  readonly #guest: AdbClient;
  readonly #line: string;

  constructor(guest: AdbClient, { width, height }: Size) {
    this.#guest = guest;
    this.#line = `exec screenrecord --output-format=h264 --size ${width}x${height} --bit-rate ${BIT_RATE} -`;
  }

  /** Until `signal`, or Android's own limit. Throws if it fails. */
  async run(file: Mp4File, signal: AbortSignal, onPicture: () => void): Promise<void> {
    const child = await startProcess(this.#guest, this.#line, signal);
    const complaints = new Head(child.stderr, 500);
    complaints.done.catch(() => undefined);
    const [units, reader] = [new AccessUnits(), child.stdout.getReader()];
    try {
      for (;;) {
        const { value } = await untilAborted(reader.read(), signal);
        if (!value) break;
        this.heardAt = performance.now();
        const whole = units.add(value, this.heardAt - (this.startedAt ?? this.heardAt));
        if (this.startedAt === undefined && (units.hasPicture || whole.length > 0)) {
          this.startedAt = this.heardAt;
          onPicture();
        }
        for (const unit of whole) await file.add(unit);
      }
      if ((await untilAborted(child.exited, signal)) === 0 && units.hasPicture) return;
      throw new Error(complaints.text.trim() || "it ended");
    } finally {
      // Unread bytes would hold up the whole adb connection.
      reader.cancel().catch(() => undefined);
      for (const unit of units.rest()) await file.add(unit);
    }
  }
}

/** Throws RECORDING_FAILED before `onStarted` if the device cannot encode. */
export async function deviceTake(
  guest: AdbClient,
  screen: Size,
  options: TakeOptions,
): Promise<Take> {
  const fitted = fitWithin(screen, options.maxSize);
  // Encoders refuse sizes that are not round.
  const side = (length: number): number => Math.max(16, Math.round(length / 8) * 8);
  const size = { width: side(fitted.width), height: side(fitted.height) };
  const file = new Mp4File(join(options.folder, options.file), size);
  const [recorder, over] = [new Screenrecord(guest, size), new AbortController()];
  const late = setTimeout(() => over.abort(), FIRST_PICTURE_MS * guest.patience);
  const elapsed = (): number => performance.now() - (recorder.startedAt ?? 0);

  async function keepTime(): Promise<void> {
    clearTimeout(late);
    options.onStarted();
    await pause(options.durationMs, AbortSignal.any([options.stop, over.signal]));
    const endMs = (file.endMs = Math.round(Math.min(options.durationMs, elapsed())));
    while (performance.now() - recorder.heardAt < QUIET_MS && elapsed() < endMs + LONGEST_TAIL_MS)
      await pause(QUIET_MS / 10, AbortSignal.timeout(QUIET_MS));
    over.abort();
  }

  const remarks: string[] = [];
  try {
    while (!over.signal.aborted) await recorder.run(file, over.signal, () => void keepTime());
  } catch (error) {
    const cause = over.signal.aborted ? "it sent no picture" : messageOf(error);
    if (recorder.startedAt === undefined) {
      await file.finish();
      const hint = "With ffmpeg on the device's host, screenshots are recorded instead.";
      throw recordingFailed(`Android's screenrecord failed: ${cause}`, hint);
    }
    if (file.endMs === Infinity)
      remarks.push(`It ended early, when the picture was lost: ${cause}`);
  } finally {
    clearTimeout(late);
    over.abort();
  }
  file.endMs = Math.min(file.endMs, Math.round(elapsed()));
  await file.finish();
  return { ...size, durationMs: file.endMs, sound: false, remarks };
}
