import * as pulumi from "@pulumi/pulumi";
import type { Machine } from "../../schemas/generated/machine.ts";
import type { TargetName } from "../../schemas/generated/manifest.ts";
import { loadSpec, type LoadedSpec } from "../../schemas/spec/load.ts";
import { chooseTarget } from "../../schemas/targets.ts";
import { projectRoot } from "../project-root.ts";
import { VmBuilder } from "../providers/builder.ts";
import { imageProviderOf, targetOf } from "../providers/choice.ts";
import { planBuild } from "../providers/plan-build.ts";
import type { MachineNeeds, ProviderSettings, VmProvider } from "../providers/provider.ts";
import type { SshArgs } from "../targets/ssh-settings.ts";
import { unlockIfKilled } from "../unlock.ts";
import { throwVisibly, visibleError } from "../visible-error.ts";
import type { DeviceImageArgs } from "./device-image-args.ts";
import { declareStages, type DeviceImageNodes } from "./image-stages.ts";

/** What it takes to start VMs from an image. */
export interface VmSource {
  provider: VmProvider;
  settings: ProviderSettings;
  /** For one device. */
  needs: MachineNeeds;
}

type Built = Pick<DeviceImage, "imageId" | "location" | "pushed" | "nodes" | "vm">;

function buildOnHost(
  name: string,
  args: DeviceImageArgs,
  spec: LoadedSpec,
  parent: pulumi.Resource,
): Built {
  const nodes = declareStages(name, { ...args, target: targetOf(args) }, spec, parent);
  const { verification, installation, snapshot, push } = nodes;
  const location = (installation ?? verification).folder.apply(() => verification.folder);
  const imageId = location.apply(() => snapshot.imageId);
  return { imageId, location, pushed: push?.folder.apply(() => push.reference), nodes };
}

function buildAtProvider(
  name: string,
  provider: string,
  args: DeviceImageArgs,
  parent: pulumi.Resource,
): Built {
  const plan = planBuild(name, provider, args, parent).catch(throwVisibly);
  const job = plan.then((planned) => planned.job);
  const location = new VmBuilder(`${name}-builder`, { job }, { parent }).result.image;
  const vm = plan.then(({ job: { needs, settings }, provider }) => ({ provider, needs, settings }));
  // The builder reports a failure, whether or not a fleet waits for this.
  vm.catch(() => undefined);
  return { imageId: location.apply(async () => (await job).image.id), location, vm };
}

/** Builds a spec into an image that has had its first boot and has been verified. */
export class DeviceImage extends pulumi.ComponentResource {
  /** The spec's name and a hash of all inputs. `droidkiln start` takes it. Known once the image is verified. */
  readonly imageId: pulumi.Output<string>;
  /** Where the image is: a folder on the build host, a tag in Docker, or a provider's reference. */
  readonly location: pulumi.Output<string>;
  /** The image's name in the registry, with `push`. Known once it is there. */
  readonly pushed?: pulumi.Output<string>;
  /** The spec's hardware and system. */
  readonly machine: Machine;
  readonly target: TargetName;
  /** The build host, unless it is this machine or a provider's. */
  readonly ssh?: SshArgs;
  /** The stages. With a provider that makes an image, they are in the builder's stack instead. */
  readonly nodes?: DeviceImageNodes;
  /** With a provider that makes an image. */
  readonly vm?: Promise<VmSource>;

  constructor(name: string, args: DeviceImageArgs, options?: pulumi.ComponentResourceOptions) {
    super("droidkiln:index:DeviceImage", name, {}, options);
    unlockIfKilled();
    let built: Built;
    try {
      const spec = loadSpec(args.spec, projectRoot());
      this.machine = spec.machine;
      this.target = chooseTarget(spec, { ...args, target: targetOf(args) });
      const provider = imageProviderOf(args);
      built = provider
        ? buildAtProvider(name, provider, args, this)
        : buildOnHost(name, args, spec, this);
    } catch (error) {
      throw visibleError(error);
    }
    this.ssh = args.ssh;
    this.imageId = built.imageId;
    this.location = built.location;
    this.pushed = built.pushed;
    this.nodes = built.nodes;
    this.vm = built.vm;
    this.registerOutputs({ imageId: this.imageId, location: this.location, pushed: this.pushed });
  }
}
