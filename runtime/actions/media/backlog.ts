import { writeFileSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { MIB } from "../../../schemas/sizes.ts";
import type { Frame } from "./feed.ts";
import { encodePng } from "../pictures/png.ts";

const MOST_IN_MEMORY = 64 * MIB;
/** One of Node's four threads stays free for files. */
const COMPRESSORS = 3;

export interface SavedFrame {
  file: string;
  timeUs: number;
}

interface Waiting extends Omit<Frame, "data"> {
  /** The pixels, or the file that holds them. */
  data: Buffer | string;
}

function backlogFull(): Error {
  const message = "Frames came faster than they could be saved, so the later ones are missing.";
  return new DroidkilnError("LIMIT_REACHED", message, "Lower `maxSize` or `durationMs`.");
}

/** Frames on their way to PNG files. They come faster than they compress, so the rest wait on disk. */
export class Backlog {
  readonly #folder: string;
  readonly #room: { memory: number; disk: number };
  readonly #waiting: Waiting[] = [];
  readonly #underWay: Promise<SavedFrame>[] = [];

  constructor(folder: string, diskBytes: number, memoryBytes = MOST_IN_MEMORY) {
    this.#folder = folder;
    this.#room = { memory: memoryBytes, disk: diskBytes };
  }

  add(frame: Frame): void {
    const { length } = frame.data;
    const place = (["memory", "disk"] as const).find((each) => this.#room[each] >= length);
    if (!place) throw backlogFull();
    this.#room[place] -= length;
    const data =
      place === "memory" ? Buffer.from(frame.data) : join(this.#folder, `${frame.timeUs}.raw`);
    // At once, because frames that waited for a slow disk would pile up in memory.
    if (typeof data === "string") writeFileSync(data, frame.data);
    this.#waiting.push({ ...frame, data });
  }

  /** The oldest frame, or nothing if none waits. */
  take(): Promise<SavedFrame> | undefined {
    for (const frame of this.#waiting.splice(0, COMPRESSORS - this.#underWay.length)) {
      const saving = this.#save(frame);
      saving.catch(() => undefined);
      this.#underWay.push(saving);
    }
    return this.#underWay.shift();
  }

  /** Settles once nothing writes to the folder. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#underWay);
  }

  async #save({ data, timeUs, ...size }: Waiting): Promise<SavedFrame> {
    const isOnDisk = typeof data === "string";
    const pixels = isOnDisk ? await readFile(data) : data;
    if (isOnDisk) await rm(data);
    const file = join(this.#folder, `${timeUs}.png`);
    await writeFile(file, await encodePng({ ...size, data: pixels }));
    this.#room[isOnDisk ? "disk" : "memory"] += pixels.length;
    return { file, timeUs };
  }
}
