import { installTreeServer, OLDEST_API } from "../../actions/tree/installation.ts";
import { readApiLevel, readFacts } from "../../android/facts.ts";
import { putSettings } from "../../android/settings.ts";
import { tune, uncheckedInstalls } from "../../android/tuning.ts";
import { deriveMachine } from "../../engines/machine-folder.ts";
import { bootAndStop } from "./boot.ts";
import type { Stage } from "./context.ts";

export const firstBoot: Stage<"first-boot"> = async ({ treeServer }, context) => {
  await deriveMachine(context.outputOf("virtual-device"), context.folder, "link");
  return bootAndStop(context, async ({ guest, machine, engine }) => {
    if ((await readApiLevel(guest)) >= OLDEST_API) {
      context.report("installing the tree server");
      await putSettings(guest, uncheckedInstalls);
      await installTreeServer(
        guest,
        treeServer.map((sha256) => context.sources(sha256).path),
        "image",
      );
    }
    context.report("tuning for automation");
    await tune(guest, machine);
    return { android: { ...(await readFacts(guest)), engine: engine.description } };
  });
};
