import * as pulumi from "@pulumi/pulumi";
import { requireReference } from "../../schemas/docker.ts";
import { usesKvm } from "../../schemas/emulator-flags.ts";
import type { TargetName } from "../../schemas/generated/manifest.ts";
import type { Spec } from "../../schemas/generated/spec.ts";
import { mirrorsFromEnvironment, parseMirror } from "../../schemas/mirrors.ts";
import { parseDuration } from "../../schemas/sizes.ts";
import { loadSpec } from "../../schemas/spec/load.ts";
import { chooseTarget } from "../../schemas/targets.ts";
import { planImage } from "../plan.ts";
import type { BuildHost } from "../targets/build-host.ts";
import { DockerHost } from "../targets/docker-host.ts";
import { LocalHost } from "../targets/local-host.ts";
import { SshHost } from "../targets/ssh-host.ts";
import type { SshArgs } from "../targets/ssh-settings.ts";
import { visibleError } from "../visible-error.ts";
import { AndroidSdk } from "./android-sdk.ts";
import { Customization } from "./customization.ts";
import { DisplayStack } from "./display-stack.ts";
import { FirstBoot } from "./first-boot.ts";
import { Push } from "./push.ts";
import type { Builder } from "./stage.ts";
import { StoppedSnapshot } from "./stopped-snapshot.ts";
import { SystemPackages } from "./system-packages.ts";
import { Verification } from "./verification.ts";
import { VirtualDevice } from "./virtual-device.ts";

export interface DeviceImageArgs {
  /**
   * The path of a spec, or a spec itself. Paths start at the Pulumi project. A missing lock is
   * written beside the file, or as NAME.lock.json in the project.
   * @example { name: "shop", system: "android-x86-9", apps: ["build/shop.apk"] }
   */
  spec: string | Spec;
  /** What to capture. Default: `docker` (an OCI image) for an SDK system, `qemu` (a bundle folder) for an ISO. */
  target?: TargetName;
  /** Builds on another machine, where the image then is. Default: this machine. */
  ssh?: SshArgs;
  /** Redirects for downloads, each `PREFIX=URL`. Those of DROIDKILN_MIRROR are added. */
  mirrors?: string[];
  /** The ids of the SDK licences that you accept, such as `android-sdk-license`. */
  acceptLicenses?: string[];
  /** The longest wait for one boot, as in `90m`. Default: 10 minutes with KVM, 60 without. */
  bootTimeout?: string;
  /** For `docker`: the image to start from. Default: the lock's, or `debian:13-slim`. */
  base?: string;
  /** For `docker`: any text, such as a date. A change installs the distribution's packages anew. */
  refresh?: string;
  /** For `docker`: a repository to push the verified image to. Its tag defaults to the image's hash. */
  push?: string;
}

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

function declareStages(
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

/** Builds a spec into an image that has had its first boot and has been verified. */
export class DeviceImage extends pulumi.ComponentResource {
  /** The spec's name and a hash of all inputs. `droidkiln start` takes it. Known once the image is verified. */
  readonly imageId: pulumi.Output<string>;
  /** Where the image is on the build host: a folder, or a tag in Docker. */
  readonly location: pulumi.Output<string>;
  /** The image's name in the registry, with `push`. Known once it is there. */
  readonly pushed?: pulumi.Output<string>;
  readonly nodes: DeviceImageNodes;

  constructor(name: string, args: DeviceImageArgs, options?: pulumi.ComponentResourceOptions) {
    super("droidkiln:index:DeviceImage", name, {}, options);
    try {
      this.nodes = declareStages(name, args, this);
    } catch (error) {
      throw visibleError(error);
    }
    this.location = this.nodes.verification.folder;
    this.imageId = this.location.apply(() => this.nodes.snapshot.imageId);
    const { push } = this.nodes;
    this.pushed = push?.folder.apply(() => push.reference);
    this.registerOutputs({ imageId: this.imageId, location: this.location, pushed: this.pushed });
  }
}
