import * as pulumi from "@pulumi/pulumi";
import { buildNetworkOf } from "../../schemas/build-network.ts";
import { usesKvm } from "../../schemas/emulator-flags.ts";
import type { LoadedSpec } from "../../schemas/spec/load.ts";
import type { ImagePlan } from "../plan.ts";
import { readImageArgs, type ImageArgs } from "../read-args.ts";
import type { BuildHost } from "../targets/build-host.ts";
import { DockerHost } from "../targets/docker-host.ts";
import { LocalHost } from "../targets/local-host.ts";
import { SshHost } from "../targets/ssh-host.ts";
import type { SshArgs } from "../targets/ssh-settings.ts";
import { VmHost } from "../targets/vm-host.ts";
import { planVm } from "../vm-plan.ts";
import { AndroidSdk } from "./android-sdk.ts";
import { Customization } from "./customization.ts";
import type { DeviceImageArgs } from "./device-image-args.ts";
import { DisplayStack } from "./display-stack.ts";
import { FirstBoot } from "./first-boot.ts";
import { Installation } from "./installation.ts";
import { Push } from "./push.ts";
import type { Builder, Stage } from "./stage.ts";
import { StoppedSnapshot } from "./stopped-snapshot.ts";
import { SystemPackages } from "./system-packages.ts";
import { Verification } from "./verification.ts";
import { VirtualDevice } from "./virtual-device.ts";

/** The stages of an image. */
export interface DeviceImageNodes {
  system?: SystemPackages;
  sdk: AndroidSdk;
  device: VirtualDevice;
  display: DisplayStack;
  firstBoot: FirstBoot;
  customization: Customization;
  snapshot: StoppedSnapshot;
  verification: Verification;
  push?: Push;
  installation?: Installation;
}

type EarlyNodes = Pick<DeviceImageNodes, "system" | "sdk" | "device" | "display" | "firstBoot">;

interface Build extends ImageArgs {
  name: string;
  args: DeviceImageArgs;
  host: BuildHost;
  plan: ImagePlan;
  options: pulumi.ComponentResourceOptions;
}

function hostFor(
  { target, mirrors, spec }: ImageArgs,
  ssh?: SshArgs,
  throwaway = false,
): BuildHost {
  if (target === "docker") return new DockerHost();
  if (target === "qemu") return ssh ? new SshHost(ssh) : new LocalHost();
  const network = buildNetworkOf(spec);
  return new VmHost({ ssh, mirrors, network, throwaway, withoutKvm: !usesKvm(spec.machine) });
}

function startBuild(
  name: string,
  args: DeviceImageArgs,
  { parent, throwaway, spec }: { parent?: pulumi.Resource; throwaway?: boolean; spec?: LoadedSpec },
): Build {
  const read = readImageArgs(args, spec);
  const host = hostFor(read, args.ssh, throwaway);
  const plan = read.makePlan(pulumi.runtime.isDryRun());
  return { ...read, name, args, host, plan, options: { parent } };
}

function declareThroughFirstBoot(build: Build): EarlyNodes {
  const { name, args, host, mirrors, bootTimeoutMs, cache, plan, spec, target, options } = build;
  const bare: Builder = { host, mirrors, network: buildNetworkOf(spec), bootTimeoutMs, cache };
  const base = target === "docker" ? plan.base : args.base;
  const packages = { builder: bare, base, refresh: args.refresh };
  const system =
    target === "qemu"
      ? undefined
      : new SystemPackages(`${name}-system-packages`, packages, options);
  const builder = system ? { ...bare, system, withoutKvm: !usesKvm(spec.machine) } : bare;
  const sdk = new AndroidSdk(`${name}-android-sdk`, { builder, ...plan.sdk }, options);
  const device = new VirtualDevice(
    `${name}-virtual-device`,
    { sdk, machine: spec.machine },
    options,
  );
  const display = new DisplayStack(
    `${name}-display-stack`,
    { builder, display: spec.display },
    options,
  );
  const firstBoot = new FirstBoot(`${name}-first-boot`, { device }, options);
  return { system, sdk, device, display, firstBoot };
}

function declareAll(build: Build): DeviceImageNodes {
  const { name, args, plan, spec, target, options } = build;
  const early = declareThroughFirstBoot(build);
  const { firstBoot, display } = early;
  const customization = new Customization(
    `${name}-customization`,
    { firstBoot, ...plan.customization },
    options,
  );
  const capture = { customization, display, imageName: spec.name, target };
  const snapshot = new StoppedSnapshot(`${name}-snapshot`, capture, options);
  const verification = new Verification(`${name}-verification`, { snapshot }, options);
  const push = args.push
    ? new Push(`${name}-push`, { verification, repository: args.push }, options)
    : undefined;
  const installation =
    target === "kvm-vm"
      ? new Installation(`${name}-installation`, { verification, vm: args.vm }, options)
      : undefined;
  return { ...early, customization, snapshot, verification, push, installation };
}

export function declareStages(
  name: string,
  args: DeviceImageArgs,
  spec: LoadedSpec,
  parent: pulumi.Resource,
): DeviceImageNodes {
  return declareAll(startBuild(name, args, { parent, spec }));
}

export interface BuilderStagesArgs {
  /** A VM that exists only for this build. */
  ssh: SshArgs;
  through: "first-boot" | "all";
}

/** The stages of `kvm-vm` on a builder. None has a delete step, so the VM may vanish first. */
export function declareBuilderStages(
  name: string,
  args: DeviceImageArgs,
  { ssh, through }: BuilderStagesArgs,
  parent?: pulumi.Resource,
): void {
  const { keys } = planVm(args);
  const build = startBuild(name, { ...args, target: "kvm-vm", ssh }, { parent, throwaway: true });
  const nodes = through === "all" ? declareAll(build) : declareThroughFirstBoot(build);
  // The machine image is named by the plan, so it must hold what the plan says.
  for (const stage of Object.values(nodes) as (Stage | undefined)[]) {
    if (stage && stage.key !== (keys[stage.kind] ?? stage.key))
      throw new Error(`The ${stage.kind} stage is not the one that was planned.`);
  }
}
