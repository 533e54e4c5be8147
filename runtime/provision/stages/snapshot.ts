import { join } from "node:path";
import { codeOf, messageOf } from "../../../schemas/errors.ts";
import type { Manifest } from "../../../schemas/generated/manifest.ts";
import { imageId } from "../../../schemas/stages.ts";
import { deriveMachine, engineOf, readMachine } from "../../engines/machine-folder.ts";
import { writeWarmRecord } from "../../engines/warm-state.ts";
import { linkTree, remove, writeJson } from "../../host/files.ts";
import { MANIFEST_FILE } from "../images.ts";
import { bootAndSave } from "./boot.ts";
import type { Stage, StageContext } from "./context.ts";

/** This boot also proves that the customized disks boot cold, so verification need not. */
async function fillWarm(customized: string, context: StageContext): Promise<void> {
  const { folder, evidenceFolder, report } = context;
  await deriveMachine(customized, folder, "link");
  try {
    await bootAndSave(context);
  } catch (error) {
    if (codeOf(error) !== "SAVE_UNSUPPORTED") throw error;
    report(`the image will have no warm state. ${messageOf(error)}`);
    await Promise.all([folder, evidenceFolder].map(remove));
    await linkTree(customized, folder);
    await writeWarmRecord(folder, { version: 1, absent: messageOf(error) });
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
  await writeJson(join(folder, MANIFEST_FILE), {
    ...identity,
    ...findings,
  } satisfies Partial<Manifest>);
  return identity;
};
