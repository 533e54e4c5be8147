import type { TargetName } from "../../schemas/generated/manifest.ts";
import type { Spec } from "../../schemas/generated/spec.ts";
import type { VmArgs } from "../../schemas/vm-settings.ts";
import type { SshArgs } from "../targets/ssh-settings.ts";

export interface DeviceImageArgs {
  /**
   * The path of a spec, or a spec itself. Paths start at the Pulumi project. A missing lock is
   * written beside the file, or as NAME.lock.json in the project.
   * @example { name: "shop", system: "android-x86-9", apps: ["build/shop.apk"] }
   */
  spec: string | Spec;
  /** What to capture. Default: `docker` (an OCI image) for an SDK system, `qemu` (a bundle folder) for an ISO. `kvm-vm` makes a machine that runs an SDK system. */
  target?: TargetName;
  /** Builds on another machine, where the image then is. Default: this machine. */
  ssh?: SshArgs;
  /** For `kvm-vm` installed in place: how many devices run, their token, and their domain. */
  vm?: VmArgs;
  /** For `kvm-vm`: `ssh` installs in place. `qcow2`, `gcp`, `aws` and `freestyle` make an image. Default: `ssh`. */
  provider?: string;
  /** The builder's, and a fleet's VMs'. Default: the provider's smallest that can nest and fits. */
  machineType?: string;
  /** The provider's own settings, such as a subnet. */
  providerOptions?: Record<string, string>;
  /** The builder is removed after this long, by the cloud if need be. Default: `3h`. */
  buildDeadline?: string;
  /** Leaves the build's last VM running until that deadline, for a look. */
  keepBuilder?: boolean;
  /** Redirects for downloads, each `PREFIX=URL`. Those of DROIDKILN_MIRROR are added. */
  mirrors?: string[];
  /** The ids of the SDK licences that you accept, such as `android-sdk-license`. */
  acceptLicenses?: string[];
  /** Where to look for stages before running them: folders on the build host, or `oci://REGISTRY/NAME`. */
  cacheFrom?: string[];
  /** Where to put stages for other machines, in the same form. */
  cacheTo?: string;
  /** The longest wait for one boot, as in `90m`. Default: 10 minutes with KVM, 60 without. */
  bootTimeout?: string;
  /** For `docker` and VM images: the image to start from. Default: the lock's, or Debian 13. */
  base?: string;
  /** For `docker` and `kvm-vm`: any text, such as a date. A change installs the distribution's packages anew. */
  refresh?: string;
  /** For `docker`: a repository to push the verified image to. Its tag defaults to the image's hash. */
  push?: string;
}
