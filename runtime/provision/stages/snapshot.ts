import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, messageOf } from "../../../schemas/errors.ts";
import type { Manifest } from "../../../schemas/generated/manifest.ts";
import { imageId } from "../../../schemas/stages.ts";
import { CLIENT_FILE, imageClientSource } from "../../client/image-source.ts";
import { deriveMachine, engineOf, readMachine } from "../../engines/machine-folder.ts";
import { writeWarmRecord } from "../../engines/warm-state.ts";
import { linkTree, remove, writeJson } from "../../host/files.ts";
import { MANIFEST_FILE } from "../images.ts";
import { bootAndSave } from "./boot.ts";
import type { Stage, StageContext } from "./context.ts";

/** This boot also proves that the customized disks boot cold, so verification need not. */
async function fillWarm(customized: string, context: StageContext): Promise<void> {
  const { folder, evidenceFolder, report } = context;
  async function fillCold(absent: string): Promise<void> {
    await linkTree(customized, folder);
    await writeWarmRecord(folder, { version: 1, absent });
  }
  if (readMachine(customized).warm === false) return fillCold("its spec has `warm: false`");
  await deriveMachine(customized, folder, "link");
  try {
    await bootAndSave(context);
  } catch (error) {
    if (codeOf(error) !== "SAVE_UNSUPPORTED") throw error;
    report(`the image will have no warm state. ${messageOf(error)}`);
    await Promise.all([folder, evidenceFolder].map(remove));
    await fillCold(messageOf(error).replace(/\.$/, ""));
  }
}

/** Captures the customized machine as a bundle, which is an image once it is verified. */
export const snapshot: Stage<"snapshot"> = async ({ name, target }, context) => {
  const { key, folder, outputOf, findings } = context;
  const customized = outputOf("customization");
  const machine = readMachine(customized);
  await fillWarm(customized, context);
  // A VM that is frozen inside a snapshot comes back with adb offline.
  await engineOf(machine).assertStopped(folder);
  const identity = {
    version: 1,
    id: imageId(name, key),
    name,
    target,
    createdAt: new Date().toISOString(),
    machine,
  } as const;
  const manifest = { ...identity, ...findings } satisfies Partial<Manifest>;
  await writeJson(join(folder, MANIFEST_FILE), manifest);
  await writeFile(join(folder, CLIENT_FILE), imageClientSource(manifest));
  return identity;
};
