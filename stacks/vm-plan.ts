import * as pulumi from "@pulumi/pulumi";
import type { Machine } from "../schemas/generated/machine.ts";
import { keyOf } from "../schemas/hash.ts";
import { imageId, stageKey, type StageInputs, type StageKind } from "../schemas/stages.ts";
import type { DeviceImageArgs } from "./components/device-image-args.ts";
import { displayInputs } from "./components/display-stack.ts";
import { snapshotInputs } from "./components/stopped-snapshot.ts";
import { vmSystemInputs } from "./components/system-packages.ts";
import { readImageArgs } from "./read-args.ts";
import { treeServerFiles } from "./tree-server-files.ts";

export interface VmPlan {
  imageId: string;
  /** Names what a first-boot machine image holds: the base, its packages and the stages so far. */
  firstBootKey: string;
  /** The spec's. */
  name: string;
  machine: Machine;
  keys: Partial<Record<StageKind, string>>;
}

/** What a kvm-vm build will be called, with no host to ask. `base` is any text that names the VM's system. */
export function planVm(args: DeviceImageArgs, dryRun = pulumi.runtime.isDryRun()): VmPlan {
  const { spec, makePlan } = readImageArgs({ ...args, target: "kvm-vm" });
  const plan = makePlan(dryRun);
  const { name, machine, display } = spec;
  const keys: VmPlan["keys"] = {};
  const add = <K extends StageKind>(
    kind: K,
    inputs: StageInputs[K],
    after: StageKind[],
  ): string => {
    const needs = Object.fromEntries(after.map((earlier) => [earlier, keys[earlier]]));
    return (keys[kind] = stageKey({ kind, inputs, needs }));
  };
  const system = add("system-packages", vmSystemInputs(args), []);
  add("android-sdk", plan.sdk.system, []);
  add("virtual-device", { machine }, ["android-sdk"]);
  add("display-stack", displayInputs(display, true), ["system-packages"]);
  const firstBoot = add("first-boot", treeServerFiles().inputs, ["virtual-device"]);
  add("customization", plan.customization.changes, ["first-boot"]);
  const snapshot = add("snapshot", snapshotInputs(name, "kvm-vm"), [
    "customization",
    "display-stack",
  ]);
  const firstBootKey = keyOf({ system, firstBoot });
  return { imageId: imageId(name, snapshot), firstBootKey, name, machine, keys };
}
