// Amazon EC2. Deep imports keep the package's other modules from loading.
import { AmiCopy } from "@pulumi/aws/ec2/amiCopy.js";
import { AmiFromInstance } from "@pulumi/aws/ec2/amiFromInstance.js";
import { getAmiIds } from "@pulumi/aws/ec2/getAmiIds.js";
import { getRegionOutput } from "@pulumi/aws/getRegion.js";
import type { ProviderDefinition, ProviderSettings, VmProvider } from "../provider.ts";
import { allowedRanges, hasPublicAddress, oncePerGroup } from "../reach.ts";
import { checkInstanceType, instanceTypeOf } from "./instance-type.ts";
import { declareInstance, declareSecurityGroup } from "./vm.ts";

function create(settings: ProviderSettings): VmProvider {
  allowedRanges(settings);
  hasPublicAddress(settings);
  const groupOf = oncePerGroup((request, options) =>
    declareSecurityGroup(settings, request, options),
  );
  return {
    capturesRunning: true,

    check: async (needs) => checkInstanceType(instanceTypeOf(settings, needs), needs),

    async findImage(name) {
      const filters = [
        { name: "name", values: [name] },
        { name: "state", values: ["available"] },
      ];
      return (await getAmiIds({ owners: ["self"], filters })).ids[0];
    },

    startVm: (request, options = {}) =>
      declareInstance(settings, groupOf(request, options), request, options),

    // The disk is synced. A stop or a reboot would disarm the timer that ends the builder.
    capture: ({ name, source, labels }) =>
      new AmiFromInstance(name, {
        name,
        sourceInstanceId: source,
        snapshotWithoutReboot: true,
        tags: labels,
      }).id,

    // An AMI cannot be renamed. The copy has snapshots of its own.
    publish: ({ name, candidate, family, labels }) =>
      new AmiCopy(name, {
        name,
        sourceAmiId: candidate,
        sourceAmiRegion: getRegionOutput().region,
        encrypted: true,
        tags: { ...labels, "droidkiln-family": family },
      }).id,
  };
}

export const definition: ProviderDefinition = {
  configNamespace: "aws",
  optionNames: ["subnet", "address", "allowFrom"],
  create,
};
