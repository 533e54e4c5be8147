import { readFacts } from "../../android/facts.ts";
import { tune } from "../../android/tuning.ts";
import { deriveMachine } from "../../engines/machine-folder.ts";
import { bootAndStop } from "./boot.ts";
import type { Stage } from "./context.ts";

export const firstBoot: Stage<"first-boot"> = async (_inputs, context) => {
  await deriveMachine(context.outputOf("virtual-device"), context.folder, "link");
  return bootAndStop(context, async ({ guest, machine, engine }) => {
    context.report("tuning for automation");
    await tune(guest, machine);
    return { android: { ...(await readFacts(guest)), engine: engine.description } };
  });
};
