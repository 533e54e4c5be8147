// What a cloud must supply. All else about building on a paid machine is in scripts/build/vm/.
import type * as pulumi from "@pulumi/pulumi";

/** Plain JSON, because it travels to the process that drives the builder. */
export interface ProviderSettings {
  /** Default: the provider's smallest type that can nest and fits the device. */
  machineType?: string;
  /** The Debian 13 image to start from, as the provider names it. Default: Debian's own. */
  base?: string;
  /** The lock's `sha256:…` of `base`, for a provider whose base is a file. */
  baseDigest?: string;
  /** The provider's own settings, such as a subnet. Their keys are among its `optionNames`. */
  options: Record<string, string>;
  /** Redirects for downloads, each `PREFIX=URL`. */
  mirrors?: string[];
}

/** What a VM must have, its own system included. */
export interface MachineNeeds {
  cores: number;
  memoryMib: number;
  diskGib: number;
  /** False only for a spec that turns acceleration off. */
  kvm: boolean;
}

/** Ed25519, in OpenSSH's formats. */
export interface KeyPair {
  publicKey: pulumi.Input<string>;
  /** A Pulumi secret. */
  privateKey: pulumi.Input<string>;
}

export interface VmRequest {
  /** For the cloud: `[a-z][a-z0-9-]*`, at most 50 characters, and unique. */
  name: string;
  /** VMs of one group, such as a fleet, share their firewall. Named like `name`. */
  group?: string;
  /** The reference of the image to start from. Default: the base. */
  image?: pulumi.Input<string>;
  needs: MachineNeeds;
  /** The public key that may log in, as a user with sudo and no password. */
  loginKey: pulumi.Input<string>;
  /** For a provider that injects one. `cloudInit` does. */
  hostKey: KeyPair;
  /** The cloud itself must delete the VM after this long. A fleet's VMs have none. */
  lifetimeSeconds?: number;
  /** Set by a later `up`, before capture. It must not replace the VM. */
  stopped?: boolean;
  labels: Record<string, string>;
}

export interface Vm {
  /** What `capture` gets as `source`: a disk's link, or the VM's id. */
  source: pulumi.Output<string>;
  /** sshd need not be up yet. */
  host: pulumi.Output<string>;
  port: pulumi.Output<number>;
  user: pulumi.Output<string>;
  /** The key that sshd will show, in authorized_keys format. */
  hostKey: pulumi.Output<string>;
}

export interface ImageRequest {
  /** `[a-z][a-z0-9-]*`, at most 63 characters. `findImage` takes it. */
  name: string;
  labels: Record<string, string>;
}

/**
 * Every method runs inside a Pulumi program, with the stack config of `configNamespace`. Those that
 * declare resources may be called in different stacks, so they get plain values, and must declare the
 * same resources for the same request. Destroying those must remove all that they made: no
 * `retainOnDelete`. Each returns an image's reference, which `VmRequest.image` takes.
 */
export interface VmProvider {
  /** `capture` needs no stop, so `stopped` is never set. */
  readonly capturesRunning?: boolean;
  /** Where a VM reaches this machine's loopback, if it can. Mirrors there are redirected. */
  readonly loopback?: string;
  /** Throws a DroidkilnError for what cannot work, such as a type that cannot nest. Runs at preview. */
  check(needs: MachineNeeds): void | Promise<void>;
  /** The image that `capture` or `publish` gave this name, if it is ready for use. */
  findImage(name: string): Promise<string | undefined>;
  /** A VM with no cloud identity, and whatever it needs to be reached. Builders and fleets use it. */
  startVm(request: VmRequest, options?: pulumi.CustomResourceOptions): Vm;
  /** An image of a VM that is scrubbed, synced and `stopped`. It must outlive the VM. */
  capture(request: ImageRequest & { source: string }): pulumi.Output<string>;
  /** Gives a verified capture its name and family. It must outlive `candidate`, which is then destroyed. */
  publish(request: ImageRequest & { candidate: string; family: string }): pulumi.Output<string>;
}

/**
 * For a provider that has no Pulumi plugin: `declareCall` makes these a resource. They run in a
 * process of their own, which has the user's environment.
 */
export interface CallResource<Input = never, Result = unknown> {
  /** Leaves nothing behind if it fails. The result is JSON and no secret. */
  create(input: Input): Promise<Result>;
  /** Finds the thing by its input alone, and succeeds if it is gone or was never made. */
  delete(input: Input): Promise<void>;
}

/** What `stacks/providers/NAME/index.ts`, and so `droidkiln/NAME`, exports as `definition`. */
export interface ProviderDefinition {
  /** The stack config to hand on to the builder's stack: `gcp` for `gcp:project`. */
  configNamespace?: string;
  /** The keys of `ProviderSettings.options`. Any other is refused. */
  optionNames: readonly string[];
  /** For a provider whose base is a disk file, which the lock can pin: the default's URL. */
  baseDisk?: string;
  /** Declares nothing and calls no cloud. */
  create(settings: ProviderSettings): VmProvider;
  resources?: Record<string, CallResource>;
}
