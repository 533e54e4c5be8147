import { DroidkilnError } from "./errors.ts";
import type { EngineName } from "./generated/machine.ts";
import type { TargetName } from "./generated/manifest.ts";
import { suggest } from "./nearest.ts";
import type { LoadedSpec } from "./spec/load.ts";

export const targetNames: TargetName[] = ["docker", "kvm-vm", "qemu"];

const defaultTargets: Record<EngineName, TargetName> = { emulator: "docker", qemu: "qemu" };

const engines: Record<TargetName, EngineName> = {
  docker: "emulator",
  "kvm-vm": "emulator",
  qemu: "qemu",
};

const systemsOf: Record<EngineName, string> = {
  emulator: "an SDK system, such as `system-images;android-35;google_apis;x86_64`",
  qemu: "an ISO system, such as `android-x86-9`",
};

/** Settings that only one target has a use for. */
export interface TargetChoice {
  target?: string;
  ssh?: unknown;
  base?: unknown;
  push?: unknown;
  refresh?: unknown;
  vm?: object;
}

function refuse(message: string, hint: string): never {
  throw new DroidkilnError("TARGET_UNSUPPORTED", message, hint);
}

/** The default follows from the spec's engine. A setting that the target has no use for is refused. */
export function chooseTarget({ machine }: LoadedSpec, choice: TargetChoice): TargetName {
  const natural = defaultTargets[machine.engine];
  const { target = natural } = choice;
  const known = targetNames.find((name) => name === target);
  if (!known) {
    const message = `There is no target "${target}".${suggest(target, targetNames)}`;
    refuse(message, `Leave it out, or use ${natural}, which builds this system.`);
  }
  if (engines[known] !== machine.engine) {
    const hint = `Use the ${natural} target, or give the spec ${systemsOf[engines[known]]}.`;
    refuse(`The ${known} target cannot build ${machine.system.id}.`, hint);
  }
  if (known === "docker" && choice.ssh) {
    const hint = "Reach a remote Docker as Docker does: DOCKER_HOST=ssh://USER@HOST, or a context.";
    refuse("The docker target takes no SSH settings.", hint);
  }
  const unused = (["base", "push", "refresh"] as const).find((name) => choice[name]);
  if (known === "qemu" && unused) {
    const hint = "Leave it out. A bundle holds no distribution, and `droidkiln export` moves it.";
    refuse(`The qemu target has no use for \`${unused}\`.`, hint);
  }
  if (known === "kvm-vm" && choice.push)
    refuse("`push` is for the docker target.", "Leave it out.");
  const [forVm] = Object.entries(choice.vm ?? {}).find(([, value]) => value !== undefined) ?? [];
  if (known !== "kvm-vm" && forVm)
    refuse(`\`${forVm}\` is for the kvm-vm target.`, "Leave it out, or choose that target.");
  return known;
}
