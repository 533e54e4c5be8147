import * as pulumi from "@pulumi/pulumi";
import type { TargetName } from "../../schemas/generated/manifest.ts";
import type { Spec } from "../../schemas/generated/spec.ts";
import { mirrorsFromEnvironment, parseMirror } from "../../schemas/mirrors.ts";
import { parseDuration } from "../../schemas/sizes.ts";
import { loadSpec } from "../../schemas/spec/load.ts";
import { planImage } from "../plan.ts";
import { LocalHost } from "../targets/local-host.ts";
import { SshHost } from "../targets/ssh-host.ts";
import type { SshArgs } from "../targets/ssh-settings.ts";
import { visibleError } from "../visible-error.ts";
import { AndroidSdk } from "./android-sdk.ts";
import { Customization } from "./customization.ts";
import { DisplayStack } from "./display-stack.ts";
import { FirstBoot } from "./first-boot.ts";
import type { Builder } from "./stage.ts";
import { StoppedSnapshot } from "./stopped-snapshot.ts";
import { Verification } from "./verification.ts";
import { VirtualDevice } from "./virtual-device.ts";

export interface DeviceImageArgs {
  /**
   * The path of a spec, or a spec itself. Paths start at the Pulumi project. A missing lock is
   * written beside the file, or as NAME.lock.json in the project.
   * @example { name: "shop", system: "android-x86-9", apps: ["build/shop.apk"] }
   */
  spec: string | Spec;
  /** What to capture. Default: `qemu`, a bundle folder. */
  target?: TargetName;
  /** Builds on another machine, where the image then is. Default: this machine. */
  ssh?: SshArgs;
  /** Redirects for downloads, each `PREFIX=URL`. Those of DROIDKILN_MIRROR are added. */
  mirrors?: string[];
  /** The ids of the SDK licences that you accept, such as `android-sdk-license`. */
  acceptLicenses?: string[];
  /** The longest wait for one boot, as in `90m`. Default: 10 minutes with KVM, 60 without. */
  bootTimeout?: string;
}

/** The stages of an image. */
export interface DeviceImageNodes {
  sdk: AndroidSdk;
  device: VirtualDevice;
  display: DisplayStack;
  firstBoot: FirstBoot;
  customization: Customization;
  snapshot: StoppedSnapshot;
  verification: Verification;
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
  const builder: Builder = {
    host: args.ssh ? new SshHost(args.ssh) : new LocalHost(),
    mirrors,
    bootTimeoutMs,
  };
  const plan = planImage(spec, {
    mirrors,
    acceptLicenses: args.acceptLicenses,
    dryRun: pulumi.runtime.isDryRun(),
  });

  const options = { parent };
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
  const capture = { customization, display, imageName: spec.name, target: args.target };
  const snapshot = new StoppedSnapshot(`${name}-snapshot`, capture, options);
  const verification = new Verification(`${name}-verification`, { snapshot }, options);
  return { sdk, device, display, firstBoot, customization, snapshot, verification };
}

/** Builds a spec into an image that has had its first boot and has been verified. */
export class DeviceImage extends pulumi.ComponentResource {
  /** The spec's name and a hash of all inputs. `droidkiln start` takes it. Known once the image is verified. */
  readonly imageId: pulumi.Output<string>;
  /** Where the image is on the build host. */
  readonly location: pulumi.Output<string>;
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
    this.registerOutputs({ imageId: this.imageId, location: this.location });
  }
}
