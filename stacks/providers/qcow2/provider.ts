import { existsSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { homeFolder } from "../../../schemas/home.ts";
import { DEFAULT_BASE_DISK, type BaseDisk } from "../../../schemas/qcow2.ts";
import { cloudInit, LOGIN_USER } from "../cloud-init.ts";
import { declareCall } from "../declare-call.ts";
import type { MachineNeeds, ProviderSettings, VmProvider } from "../provider.ts";

const diskNamed = (name: string): string => join(homeFolder(), "vm", "disks", `${name}.qcow2`);

function call<Result>(
  resource: string,
  name: string,
  input: unknown,
  options?: pulumi.CustomResourceOptions,
  triggers?: pulumi.Input<string>[],
): pulumi.Output<Result> {
  return declareCall(
    `${name}-${resource}`,
    { provider: "qcow2", resource, input, triggers },
    options,
  );
}

/** VMs under this machine's QEMU. An image is a disk file, and its reference is the file's path. */
export function qcow2Provider(
  settings: ProviderSettings,
  checkHost: (needs: MachineNeeds) => Promise<void>,
): VmProvider {
  const { base: source = DEFAULT_BASE_DISK, baseDigest: digest, mirrors } = settings;
  const base: BaseDisk = { source, digest, mirrors };
  return {
    loopback: "10.0.2.2",
    check(needs) {
      if (!settings.machineType) return checkHost(needs);
      throw new DroidkilnError(
        "CONFIG_INVALID",
        "The qcow2 provider has no machine types.",
        "Leave it out. The VM's size follows from the spec.",
      );
    },
    findImage: (name) => Promise.resolve([diskNamed(name)].find((disk) => existsSync(disk))),
    startVm(request, options) {
      const { name, image, needs, lifetimeSeconds } = request;
      const place = { folder: join(homeFolder(), "vm", "machines", name) };
      const folder = call<string>("folder", name, place, options);
      const userData = cloudInit(request);
      const vm = { folder, name, image, base, ...needs, lifetimeSeconds, userData };
      // The trigger makes Pulumi replace the VM whenever it replaces the folder.
      const port = call<number>("vm", name, vm, options, [folder]);
      if (request.stopped) call("shutdown", name, { folder, port }, options);
      return {
        source: folder,
        host: pulumi.output("127.0.0.1"),
        port,
        user: pulumi.output(LOGIN_USER),
        hostKey: pulumi.output(request.hostKey.publicKey),
      };
    },
    capture: ({ name, source }) => call("capture", name, { folder: source, disk: diskNamed(name) }),
    publish: ({ name, candidate }) => call("name", name, { candidate, disk: diskNamed(name) }),
  };
}
