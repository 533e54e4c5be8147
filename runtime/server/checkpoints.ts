import { join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import { suggest } from "../../schemas/nearest.ts";
import { copyMachine } from "../engines/machine-folder.ts";
import { renewAdbKey } from "../engines/own-key.ts";
import { namesIn, remove } from "../host/files.ts";
import { finishReplacement, replaceFolder } from "../host/replace-folder.ts";
import type { DiskOptions } from "./device-disk.ts";
import { stateFiles } from "./state-files.ts";

const MOST_CHECKPOINTS = 32;
const NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;

/** A device's checkpoints. Each is a whole machine folder with warm state, and is never booted itself. */
export class Checkpoints {
  /** It has a clean boot of its own to stand for the image. That lasts as long as the server. */
  hasBaseline = false;
  #names: string[] = [];
  readonly #folder: string;
  readonly #baseline: string;
  readonly #machine: string;
  readonly #durable: boolean;

  constructor({ state, persistent }: DiskOptions) {
    this.#folder = join(state, "checkpoints");
    this.#baseline = join(state, "baseline");
    this.#machine = join(state, stateFiles.machine);
    this.#durable = persistent;
  }

  get names(): string[] {
    return this.#names;
  }

  /** As a server starts. */
  async open(keepsData: boolean): Promise<void> {
    await remove(this.#baseline);
    await (keepsData ? this.#load() : this.forgetAll());
  }

  /** Finds them, and clears up after a save that was cut off. */
  async #load(): Promise<void> {
    for (const entry of await namesIn(this.#folder))
      await finishReplacement(join(this.#folder, entry.replace(/~.*/, "")));
    this.#names = (await namesIn(this.#folder)).sort();
  }

  requireRoomFor(name: string): void {
    if (!NAME.test(name)) {
      const hint = "Use up to 64 letters, digits, dots, dashes and underscores.";
      throw new DroidkilnError("USAGE", `"${name}" cannot name a checkpoint.`, hint);
    }
    if (this.#names.includes(name) || this.#names.length < MOST_CHECKPOINTS) return;
    throw new DroidkilnError(
      "TOO_MANY_CHECKPOINTS",
      `The device has ${MOST_CHECKPOINTS} checkpoints, which is the limit.`,
      "Use one of their names again, or drop them all with `reset --forget`.",
    );
  }

  require(name: string): void {
    if (this.#names.includes(name)) return;
    throw new DroidkilnError(
      "CHECKPOINT_NOT_FOUND",
      `There is no checkpoint "${name}".${suggest(name, this.#names)}`,
      this.#names.length > 0
        ? `The device has: ${this.#names.join(", ")}.`
        : "`checkpoint` makes one, and `reset` returns to the image.",
    );
  }

  /** The machine must have been saved, and not have run since. */
  async keep(name: string): Promise<void> {
    await this.#copy(this.#machine, join(this.#folder, name));
    await this.#load();
  }

  bringBack(name: string): Promise<void> {
    return this.#copy(join(this.#folder, name), this.#machine);
  }

  async keepAsBaseline(): Promise<void> {
    await this.#copy(this.#machine, this.#baseline);
    this.hasBaseline = true;
  }

  bringBackBaseline(): Promise<void> {
    return replaceFolder(this.#machine, this.#durable, async (draft) => {
      await copyMachine(this.#baseline, draft);
      await renewAdbKey(draft);
    });
  }

  async forgetAll(): Promise<void> {
    this.#names = [];
    await remove(this.#folder);
  }

  #copy(from: string, to: string): Promise<void> {
    return replaceFolder(to, this.#durable, (draft) => copyMachine(from, draft));
  }
}
