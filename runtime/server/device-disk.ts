import { existsSync } from "node:fs";
import { join } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Start } from "../engines/engine.ts";
import { deriveMachine } from "../engines/machine-folder.ts";
import { renewAdbKey } from "../engines/own-key.ts";
import { readIfPresent, writeJson } from "../host/files.ts";
import { finishReplacement, replaceFolder } from "../host/replace-folder.ts";
import type { Image } from "../provision/images.ts";
import { stateFiles } from "./state-files.ts";

interface Origin {
  version: 1;
  image: string;
  /** Two builds of one id have different disks, and an overlay fits only its own. */
  builtAt: string;
  /** The machine refers to the image's files by this path. */
  folder: string;
  persistent: boolean;
}

export interface DiskOptions {
  image: Image;
  state: string;
  persistent: boolean;
}

function originOf({ image: { manifest, folder }, persistent }: DiskOptions): Origin {
  return { version: 1, image: manifest.id, builtAt: manifest.createdAt, folder, persistent };
}

const describe = ({ image, builtAt, folder }: Origin): string =>
  `${image} (built ${builtAt}, in ${folder})`;

/** Whether the state holds data to go on with. Throws rather than lose or corrupt any. */
export async function hasKeptData(options: DiskOptions): Promise<boolean> {
  const { state, persistent } = options;
  await finishReplacement(join(state, stateFiles.machine));
  if (!existsSync(join(state, stateFiles.machine))) return false;
  const found = await readIfPresent<Partial<Origin>>(join(state, stateFiles.origin));
  const refusal = (cause: string, remedy: string): Error =>
    new DroidkilnError(
      "STATE_MISMATCH",
      `${state} holds ${cause}.`,
      `${remedy}, or use an empty state folder or volume.`,
    );
  if (found?.version !== 1) throw refusal("a machine of unknown origin", "Upgrade droidkiln");
  if (!found.persistent) return false;
  if (!persistent) throw refusal("a persistent device's data", "Start it as persistent");
  const [made, wanted] = [describe(found as Origin), describe(originOf(options))];
  if (made === wanted) return true;
  throw refusal(`a device of ${made}, not of ${wanted}`, "Start it from its own image");
}

/** Replaces the state's machine with a fresh one. */
export function makeFreshMachine(
  options: DiskOptions,
  start: Start,
  savable: boolean,
): Promise<void> {
  const { state, image, persistent } = options;
  return replaceFolder(join(state, stateFiles.machine), persistent, async (draft) => {
    await deriveMachine(image.folder, draft, "refer", {
      start,
      disposable: !persistent && !savable,
    });
    await renewAdbKey(draft);
    await writeJson(join(state, stateFiles.origin), originOf(options));
  });
}
