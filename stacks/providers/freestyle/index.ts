// Freestyle has no Pulumi plugin, so its resources are calls to its SDK.
import * as pulumi from "@pulumi/pulumi";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { LOGIN_USER } from "../cloud-init.ts";
import { declareCall } from "../declare-call.ts";
import type { ProviderDefinition, ProviderSettings, VmProvider } from "../provider.ts";
import { allowedRanges, SSH_PORT } from "../reach.ts";
import { requireApiKey } from "./api.ts";
import { findSnapshot, publicationResource, snapshotResource } from "./snapshot.ts";
import { vmResource, type VmInput, type VmResult } from "./vm.ts";

const provider = "freestyle";
/** Freestyle has no Debian. This is its smallest Ubuntu, which is then grown. */
const BASE = "freestyle/ubuntu-sm";

function create(settings: ProviderSettings): VmProvider {
  const ranges = allowedRanges(settings, 6);
  return {
    capturesRunning: true,

    check() {
      requireApiKey();
      if (settings.machineType === undefined) return;
      throw new DroidkilnError(
        "CONFIG_INVALID",
        "Freestyle has no machine types.",
        "Remove machineType. A VM gets the size that the spec needs.",
      );
    },

    findImage: findSnapshot,

    startVm(request, options) {
      const { name, needs, loginKey, hostKey, lifetimeSeconds, labels } = request;
      const input: Record<keyof VmInput, unknown> = {
        ...{ name, needs, loginKey, hostKey, lifetimeSeconds, labels },
        snapshot: request.image ?? settings.base ?? BASE,
        allowedRanges: ranges,
      };
      const vm = declareCall<VmResult>(name, { provider, resource: "vm", input }, options);
      return {
        source: vm.id,
        host: vm.host,
        port: pulumi.output(SSH_PORT),
        user: pulumi.output(LOGIN_USER),
        hostKey: pulumi.output(hostKey.publicKey),
      };
    },

    capture: (input) => declareCall(input.name, { provider, resource: "snapshot", input }),
    publish: (input) => declareCall(input.name, { provider, resource: "publication", input }),
  };
}

export const definition: ProviderDefinition = {
  optionNames: ["allowFrom"],
  create,
  resources: { vm: vmResource, snapshot: snapshotResource, publication: publicationResource },
};
