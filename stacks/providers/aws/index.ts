// Amazon EC2. Deep imports keep the package's other modules from loading.
import { AmiCopy } from "@pulumi/aws/ec2/amiCopy.js";
import { AmiFromInstance } from "@pulumi/aws/ec2/amiFromInstance.js";
import { getAmiIds } from "@pulumi/aws/ec2/getAmiIds.js";
import type { SecurityGroup } from "@pulumi/aws/ec2/securityGroup.js";
import { getRegionOutput } from "@pulumi/aws/getRegion.js";
import type { ProviderDefinition, ProviderSettings, VmProvider } from "../provider.ts";
import { allowedRanges, hasPublicAddress } from "../reach.ts";
import { checkInstanceType, instanceTypeOf } from "./instance-type.ts";
import { declareInstance, declareSecurityGroup } from "./vm.ts";

function create(settings: ProviderSettings): VmProvider {
  allowedRanges(settings);
  hasPublicAddress(settings);
  const groups = new Map<string, SecurityGroup>();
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

    startVm(request, options = {}) {
      const key = request.group ?? request.name;
      const { parent, provider } = options;
      const group =
        groups.get(key) ?? declareSecurityGroup(settings, request, { parent, provider });
      groups.set(key, group);
      return declareInstance(settings, group, request, options);
    },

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
