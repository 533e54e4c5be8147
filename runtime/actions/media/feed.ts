// The screen as a series of raw frames, by the quickest way that a device has.
import { setTimeout as sleep } from "node:timers/promises";
import type { Size } from "../../../schemas/generated/actions.ts";
import type { Controller, Frame } from "../../engines/emulator/controller.ts";
import type { Receiver } from "../../engines/emulator/message-stream.ts";
import { displayOff } from "../pictures/cameras.ts";
import { fitWithin } from "../pictures/picture.ts";
import type { Session } from "../session.ts";

export type { Frame };

export interface Feed {
  /** The screen as it was when the feed was opened. */
  first: Frame;
  /**
   * Shows each later frame that differs from the one before, until `signal`. Its pixels last until
   * the next has been shown: copy them to keep them longer.
   */
  follow(signal: AbortSignal, show: (frame: Frame) => void): Promise<void>;
}

export interface FeedOptions {
  /** The longest side. 0 keeps the screen's. */
  maxSize: number;
  /** How often to look, where the device does not tell by itself. */
  pollMs: number;
}

export const nowUs = (): number => Date.now() * 1000;

export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(Math.max(ms, 0), undefined, { signal }).catch(() => undefined);
}

type Source = (signal: AbortSignal, receive: Receiver<Frame>) => Promise<void>;

/** A guest may draw the same picture again. Times only ever rise. */
function distinct(first: Frame, follow: Source): Feed {
  let last = first;
  return {
    first,
    follow: (signal, show) =>
      follow(signal, (frame) => {
        if (frame.width === last.width && frame.data.equals(last.data)) return false;
        show((last = { ...frame, timeUs: Math.max(frame.timeUs, last.timeUs + 1) }));
        return true;
      }),
  };
}

function polling(capture: () => Promise<Frame | undefined>, pollMs: number): Source {
  return async (signal, show) => {
    const isOver = (): boolean => signal.aborted;
    while (!isOver()) {
      const start = performance.now();
      const frame = await capture();
      if (frame && !isOver()) show(frame);
      await pause(start + pollMs - performance.now(), signal);
    }
  };
}

/** The emulator's panel. Its clock is this host's. */
export async function emulatorFeed(controller: Controller, options: FeedOptions): Promise<Feed> {
  const whole = await controller.pictureIfOn("rgba");
  if (!whole) throw displayOff();
  const { scale, ...size } = fitWithin(whole, options.maxSize);
  const capture = (): Promise<Frame | undefined> => controller.pictureIfOn("rgba", size);
  const first = scale === 1 ? whole : await capture();
  if (!first) throw displayOff();
  // Vega's stream stalls after one frame.
  if (await controller.isVega()) return distinct(first, polling(capture, options.pollMs));
  return distinct(first, (signal, show) => controller.followPictures(size, signal, show));
}

/** One `screencap` after another, timed by `clock`. */
export async function screenshotFeed(
  session: Session,
  { maxSize, pollMs }: FeedOptions,
  clock = nowUs,
): Promise<Feed> {
  const geometry = await session.geometry();
  const { width, height }: Size = fitWithin(geometry, maxSize);
  const capture = async (): Promise<Frame> => {
    const timeUs = clock();
    const { data } = await session.camera(geometry).capture({ width, height });
    return { width, height, data, timeUs };
  };
  return distinct(await capture(), polling(capture, pollMs));
}

async function clockOf({ guest }: Session): Promise<() => number> {
  const before = nowUs();
  const seconds = Number((await guest.shell("echo $EPOCHREALTIME")).stdout.toString());
  const offset = seconds ? Math.round(seconds * 1e6 - (before + nowUs()) / 2) : 0;
  return () => nowUs() + offset;
}

/** Frames bear the device's time. */
export async function openFeed(session: Session, options: FeedOptions): Promise<Feed> {
  const panel = await session.panel();
  if (panel) return emulatorFeed(panel, options);
  return screenshotFeed(session, options, await clockOf(session));
}
