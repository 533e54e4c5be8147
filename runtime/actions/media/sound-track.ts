import { closeSync, ftruncateSync, openSync, writeSync } from "node:fs";
import { SOUND } from "../../engines/emulator/controller.ts";

/** Packets' times wander by about 10 ms either way. Following each would crackle. */
const SLACK_MS = 30;

const samplesIn = (ms: number): number => Math.round((ms * SOUND.rate) / 1000);

/** Raw samples in a file, each at the place that its time gives it. What is not written is silence. */
export class SoundTrack {
  readonly #file: number;
  /** Where the last packet ended, in samples. */
  #next = -Infinity;

  constructor(path: string) {
    this.#file = openSync(path, "wx");
  }

  /** `endMs` is when the packet ended, from the recording's start. */
  add(packet: Buffer, endMs: number): void {
    const count = Math.floor(packet.length / SOUND.bytesPerSample);
    const stated = samplesIn(endMs) - count;
    const start = Math.abs(stated - this.#next) <= samplesIn(SLACK_MS) ? this.#next : stated;
    this.#next = start + count;
    const early = Math.max(0, -start);
    const bytes = packet.subarray(early * SOUND.bytesPerSample, count * SOUND.bytesPerSample);
    writeSync(this.#file, bytes, 0, bytes.length, (start + early) * SOUND.bytesPerSample);
  }

  finish(lengthMs: number): void {
    try {
      ftruncateSync(this.#file, samplesIn(lengthMs) * SOUND.bytesPerSample);
    } finally {
      closeSync(this.#file);
    }
  }
}
