import { DroidkilnError } from "../../../schemas/errors.ts";
import { optionalDuration } from "../../../schemas/sizes.ts";
import { declareBuilderStages } from "../../../stacks/components/image-stages.ts";
import type { BuildJob } from "../../../stacks/providers/job.ts";
import type { VmProvider } from "../../../stacks/providers/provider.ts";
import { waitForVm } from "../../../stacks/providers/wait-for-vm.ts";
import { prepareCapture, verifyFreshVm } from "../../../stacks/targets/vm-control.ts";
import { planVm } from "../../../stacks/vm-plan.ts";
import type { MachineWork } from "./build.ts";

/** A mirror on this machine's loopback, as a VM reaches it. */
export function mirrorsSeenFrom(mirrors: string[], loopback: string | undefined): string[] {
  const onLoopback = /^([^=]*=https?:\/\/(?:[^/@]*@)?)(?:127\.0\.0\.1|localhost)(?=[:/]|$)/;
  return loopback ? mirrors.map((mirror) => mirror.replace(onLoopback, `$1${loopback}`)) : mirrors;
}

export function machineWork(job: BuildJob, { loopback }: VmProvider): MachineWork {
  const args = { ...job.args, mirrors: mirrorsSeenFrom(job.settings.mirrors ?? [], loopback) };
  const timeoutMs = optionalDuration(args.bootTimeout);
  return {
    waitFor: waitForVm,
    declareStages(ssh, through) {
      if (planVm(args).imageId !== job.image.id) {
        const message = "The spec, its lock or one of its files changed during the build.";
        throw new DroidkilnError("INPUT_CHANGED", message, "Build again.");
      }
      declareBuilderStages("image", args, { ssh, through });
    },
    prepareCapture: (ssh, kind) => prepareCapture(ssh, { kind }),
    verify: (ssh) => verifyFreshVm(ssh, { timeoutMs }),
  };
}
