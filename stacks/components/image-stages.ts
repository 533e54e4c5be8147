import * as pulumi from "@pulumi/pulumi";
import { requireReference } from "../../schemas/docker.ts";
import { usesKvm } from "../../schemas/emulator-flags.ts";
import type { TargetName } from "../../schemas/generated/manifest.ts";
import { mirrorsFromEnvironment, parseMirror } from "../../schemas/mirrors.ts";
import { parseDuration } from "../../schemas/sizes.ts";
import { loadSpec } from "../../schemas/spec/load.ts";
import { chooseTarget } from "../../schemas/targets.ts";
import { planImage } from "../plan.ts";
import type { BuildHost } from "../targets/build-host.ts";
import { DockerHost } from "../targets/docker-host.ts";
import { LocalHost } from "../targets/local-host.ts";
import { SshHost } from "../targets/ssh-host.ts";
import { AndroidSdk } from "./android-sdk.ts";
import { Customization } from "./customization.ts";
import type { DeviceImageArgs } from "./device-image-args.ts";
import { DisplayStack } from "./display-stack.ts";
import { FirstBoot } from "./first-boot.ts";
import { Push } from "./push.ts";
import type { Builder } from "./stage.ts";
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
}

function hostFor(target: TargetName, { ssh }: DeviceImageArgs): BuildHost {
  if (target === "docker") return new DockerHost();
  return ssh ? new SshHost(ssh) : new LocalHost();
}

export function declareStages(
  name: string,
  args: DeviceImageArgs,
  parent: pulumi.Resource,
): DeviceImageNodes {
  const mirrors = [...(args.mirrors ?? []).map(parseMirror), ...mirrorsFromEnvironment()];
  const bootTimeoutMs =
    args.bootTimeout === undefined ? undefined : parseDuration(args.bootTimeout);
  const spec = loadSpec(args.spec, pulumi.runtime.getRootDirectory() || ".");
  const target = chooseTarget(spec, args);
  if (args.push) requireReference(args.push, "push");
  const bare: Builder = { host: hostFor(target, args), mirrors, bootTimeoutMs };
  const plan = planImage(spec, {
    mirrors,
    acceptLicenses: args.acceptLicenses,
    base: args.base,
    dryRun: pulumi.runtime.isDryRun(),
  });

  const options = { parent };
  const packages = { builder: bare, base: plan.base, refresh: args.refresh };
  const system =
    target === "docker"
      ? new SystemPackages(`${name}-system-packages`, packages, options)
      : undefined;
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
  return { system, sdk, device, display, firstBoot, customization, snapshot, verification, push };
}
