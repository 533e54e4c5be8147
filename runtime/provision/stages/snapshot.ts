import { join } from "node:path";
import type { Manifest } from "../../../schemas/generated/manifest.ts";
import { imageId } from "../../../schemas/stages.ts";
import { engineOf, readMachine } from "../../engines/machine-folder.ts";
import { linkTree, writeJson } from "../../host/files.ts";
import { MANIFEST_FILE } from "../images.ts";
import type { Stage } from "./context.ts";

/** Captures the customized machine as a bundle, which is an image once it is verified. */
export const snapshot: Stage<"snapshot"> = async (
  { name, target },
  { key, folder, outputOf, findings },
) => {
  const customized = outputOf("customization");
  const machine = readMachine(customized);
  // A VM that is frozen inside a snapshot comes back with adb offline.
  await engineOf(machine).assertStopped(customized);
  await linkTree(customized, folder);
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
