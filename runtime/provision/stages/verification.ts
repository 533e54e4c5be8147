import { join } from "node:path";
import { linkTree, writeJson } from "../../host/files.ts";
import { requirePassed, verifyBundle } from "../../verification/verify.ts";
import { writeBill } from "../bill-of-materials.ts";
import { MANIFEST_FILE, readManifest } from "../images.ts";
import type { Stage } from "./context.ts";

/** Its output is the image, so a bundle that fails never becomes one. */
export const verification: Stage<"verification"> = async (_inputs, context) => {
  const { folder, evidenceFolder, findings } = context;
  const bundle = context.outputOf("snapshot");
  const result = await verifyBundle(bundle, {
    ...context,
    screenshotFile: join(folder, "screenshot.png"),
  });
  requirePassed(result, evidenceFolder);
  await linkTree(bundle, folder);
  const stages = [
    ...(findings.stages ?? []),
    { stage: "verification", key: context.key, seconds: result.seconds },
  ];
  await writeJson(join(folder, MANIFEST_FILE), {
    ...readManifest(bundle),
    stages,
    verification: result,
  });
  await writeBill(folder, readManifest(folder));
  return {};
};
