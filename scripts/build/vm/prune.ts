import { tryLock } from "../../../runtime/host/file-lock.ts";
import { remove } from "../../../runtime/host/files.ts";
import type { Pruned } from "../../../runtime/provision/prune.ts";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { StatusLine } from "../../cli/status-line.ts";
import { InnerStack } from "./inner-stack.ts";
import { takeInventory, type StackState } from "./inventory.ts";
import { keptFolder, ownerLock } from "./names.ts";

export interface VmPruneOptions {
  /** The references of the images to remove. Default: those that no stack names. */
  references?: string[];
  /** Also those that only the stack that built them names. */
  all?: boolean;
  dryRun?: boolean;
  backends?: string[];
}

const BUILDING = /:DeviceImage[$:]|:VmBuilder[$:]|::pulumi:pulumi:Stack::/;

/** How a stack of the user's holds an image: as the result of its build, or as anything else, such as a fleet. */
export function holdOn(reference: string, stacks: StackState[]): "used" | "built" | undefined {
  const text = JSON.stringify(reference).slice(1, -1);
  const holders = stacks
    .filter(({ kind }) => kind === undefined)
    .flatMap(({ state }) => state.resources ?? [])
    .filter((resource) => JSON.stringify(resource).includes(text));
  if (holders.length === 0) return undefined;
  return holders.every(({ urn }) => BUILDING.test(urn)) ? "built" : "used";
}

/** Removes VM images that nothing holds, and the builders that runs on this machine have left. */
export async function pruneVms(options: VmPruneOptions): Promise<Pruned> {
  const { references, all, dryRun, backends } = options;
  const { stacks, isComplete } = await takeInventory("all", backends);
  const result: Pruned = { removed: [], inUse: [], bytes: 0 };
  if (!isComplete) {
    if (!references) return { ...result, inUse: ["every VM image"] };
    const message = "It cannot be told whether a fleet uses that image.";
    throw new DroidkilnError("PULUMI_FAILED", message, "Log in to the backend named above.");
  }
  const line = new StatusLine();
  const innerOf = ({ client, name }: StackState): InnerStack => new InnerStack(client, name, line);

  /** False while its owner is building. */
  const discard = async (stack: StackState, label: string): Promise<boolean> => {
    const { client, owner = "", kind } = stack;
    const lock = await tryLock(ownerLock(client.folder, owner));
    if (!lock) return false;
    try {
      if (!dryRun) await innerOf(stack).destroy({ isOurs: false });
      if (!dryRun && kind === "builder") await remove(keptFolder(owner));
      result.removed.push(label);
      return true;
    } finally {
      await lock.release();
    }
  };

  let isBuilding = false;
  for (const stack of stacks.filter(({ kind }) => kind === "builder")) {
    const isLeftover = !references && innerOf(stack).wasMadeHere;
    if (!isLeftover || !(await discard(stack, `the builder in ${stack.name}`))) isBuilding = true;
  }
  for (const stack of stacks.filter(({ kind }) => kind === "image")) {
    const { record } = stack;
    if (references && !references.includes(record?.reference ?? "")) continue;
    const label = record ? `${record.provider} image ${record.id}` : `the unfinished ${stack.name}`;
    const hold = record && holdOn(record.reference, stacks);
    const isForced = all === true || references !== undefined;
    if (hold && !isForced) continue;
    // A build's own stack names its images only at the end.
    const mayBeNeeded = isBuilding && !references;
    if (hold === "used" || mayBeNeeded || !(await discard(stack, label))) result.inUse.push(label);
  }
  return result;
}
