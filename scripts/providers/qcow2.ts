// The qcow2 provider. It is here because it joins a Pulumi program to this machine's QEMU.
import { requireBaseFile } from "../../runtime/qcow2/base-disk.ts";
import { checkHost } from "../../runtime/qcow2/host.ts";
import { qcow2Resources } from "../../runtime/qcow2/resources.ts";
import { DEFAULT_BASE_DISK } from "../../schemas/qcow2.ts";
import type { ProviderDefinition } from "../../stacks/providers/provider.ts";
import { qcow2Provider } from "../../stacks/providers/qcow2/provider.ts";

export const definition: ProviderDefinition = {
  optionNames: [],
  baseDisk: DEFAULT_BASE_DISK,
  create: (settings) =>
    qcow2Provider(settings, (needs) => {
      requireBaseFile(settings.base ?? DEFAULT_BASE_DISK);
      return checkHost(needs);
    }),
  resources: qcow2Resources,
};
