import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, DroidkilnError } from "../../../schemas/errors.ts";
import type { Arguments, Result } from "../../../schemas/generated/actions.ts";
import { formatDuration } from "../../../schemas/sizes.ts";
import { linkOrCopy, remove } from "../../host/files.ts";
import { requireSpace } from "../../host/free-space.ts";
import type { Context } from "../context.ts";
import type { Session } from "../session.ts";
import { encodedTake } from "./encoded-take.ts";
import { emulatorFeed, screenshotFeed } from "./feed.ts";
import { hasFfmpeg, INSTALL_FFMPEG } from "./ffmpeg.ts";
import type { Take, TakeOptions } from "./take.ts";
import { BIT_RATE } from "./video-track.ts";

/** The picture lies on the disk twice while the sound is added. */
const BYTES_PER_MS = (2.5 * BIT_RATE) / 8000;

async function takeFromPanel(session: Session, options: TakeOptions): Promise<Take | undefined> {
  const panel = await session.panel();
  if (!panel || !(await hasFfmpeg())) return undefined;
  const { rotation, width, height } = await session.geometry();
  // Twice as often as needed, since a change is noticed only at the next look.
  const feed = await emulatorFeed(panel, { ...options, pollMs: 500 / options.fps });
  // An emulator whose own window was turned gives its picture upright.
  const isSideways = width > height !== feed.first.width > feed.first.height;
  const quarterTurns = isSideways ? rotation : 0;
  return encodedTake({ feed, quarterTurns, speaker: options.sound ? panel : undefined }, options);
}

async function takeThroughAdb(session: Session, options: TakeOptions): Promise<Take> {
  if (!session.hasAdb)
    throw new DroidkilnError("PROGRAM_MISSING", "Recording needs ffmpeg.", INSTALL_FFMPEG);
  const { deviceTake } = await import("./device-take.ts");
  try {
    return await deviceTake(session.guest, await session.geometry(), options);
  } catch (error) {
    if (codeOf(error) !== "RECORDING_FAILED" || !(await hasFfmpeg())) throw error;
    const feed = await screenshotFeed(session, { ...options, pollMs: 1000 / options.fps });
    const take = await encodedTake({ feed, quarterTurns: 0 }, options);
    take.remarks.push("It is made of screenshots, since Android's screenrecord failed.");
    return take;
  }
}

async function takeFrom(session: Session, options: TakeOptions): Promise<Take> {
  const whole = await takeFromPanel(session, options);
  if (whole) return whole;
  const take = await takeThroughAdb(session, options);
  const lacking = (await session.panel()) ? "ffmpeg on the device's host" : "an emulator's gRPC";
  if (options.sound) take.remarks.unshift(`It has the picture only: sound needs ${lacking}.`);
  return take;
}

export class Recording {
  readonly started: Promise<void>;
  isRunning = true;
  readonly #stop = new AbortController();
  readonly #file = `recording-${new Date().toISOString().replaceAll(":", "")}.mp4`;
  readonly #folder: Promise<string>;
  readonly #done: Promise<Take>;

  constructor(args: Arguments["record"], { session, scratch }: Context) {
    // Beside the call's own folder, which goes when the call ends.
    this.#folder = scratch().then((folder) => mkdtemp(`${folder}-recording-`));
    let onStarted = (): void => undefined;
    const started = new Promise<void>((resolve) => (onStarted = resolve));
    this.#done = this.#folder
      .then(async (folder) => {
        await requireSpace(folder, args.durationMs * BYTES_PER_MS, "A recording that long");
        const own = { folder, file: this.#file, stop: this.#stop.signal, onStarted };
        return takeFrom(session(), { ...args, ...own });
      })
      .finally(() => (this.isRunning = false));
    this.started = Promise.race([started, this.#done.then(() => undefined)]);
  }

  stop(): void {
    this.#stop.abort();
  }

  /** Waits for its end, and gives the caller a file of its own. */
  async deliver({ scratch, signal }: Context): Promise<Result["record"]> {
    const { remarks, ...facts } = await this.#done;
    signal.throwIfAborted();
    const file = join(await scratch(), this.#file);
    await linkOrCopy(join(await this.#folder, this.#file), file);
    const { durationMs, width, height, sound } = facts;
    const told = `Recorded ${formatDuration(durationMs)} at ${width}x${height}${sound ? ", with sound" : ""}.`;
    return { text: [told, ...remarks].join(" "), file, ...facts };
  }

  async discard(): Promise<void> {
    this.stop();
    await this.#done.catch(() => undefined);
    await this.#folder.then(remove, () => undefined);
  }
}

/** One recording at a time. The last is kept until the next, for a caller who was cut off. */
export class Recorder {
  latest: Recording | undefined;

  async start(args: Arguments["record"], context: Context): Promise<Recording> {
    const earlier = this.latest;
    if (earlier?.isRunning) {
      const message = "This device is being recorded already.";
      throw new DroidkilnError(
        "RECORDING_BUSY",
        message,
        "`stopRecording` ends that, and gives it.",
      );
    }
    const recording = (this.latest = new Recording(args, context));
    try {
      await recording.started;
    } catch (error) {
      this.latest = earlier;
      await recording.discard();
      throw error;
    }
    await earlier?.discard();
    return recording;
  }

  async close(): Promise<void> {
    await this.latest?.discard();
  }
}
