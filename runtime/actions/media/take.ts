import type { Size } from "../../../schemas/generated/actions.ts";

export interface TakeOptions {
  folder: string;
  /** The MP4's name in it. */
  file: string;
  durationMs: number;
  fps: number;
  maxSize: number;
  sound: boolean;
  /** Ends the recording early. */
  stop: AbortSignal;
  /** Called once what happens on the screen is being recorded. */
  onStarted: () => void;
}

/** A finished recording. */
export interface Take extends Size {
  durationMs: number;
  sound: boolean;
  /** Sentences on where it is not as asked. */
  remarks: string[];
}
