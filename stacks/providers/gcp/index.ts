// Google Compute Engine. Deep imports keep the package's other modules from loading.
import { getImages } from "@pulumi/gcp/compute/getImages.js";
import { Image } from "@pulumi/gcp/compute/image.js";
import { Snapshot } from "@pulumi/gcp/compute/snapshot.js";
import type { ProviderDefinition, ProviderSettings, VmProvider } from "../provider.ts";
import { allowedRanges, hasPublicAddress, oncePerGroup } from "../reach.ts";
import { gcpLabels } from "./labels.ts";
import { checkMachineType, machineTypeOf } from "./machine-type.ts";
import { declareFirewall, declareInstance } from "./vm.ts";

function create(settings: ProviderSettings): VmProvider {
  allowedRanges(settings);
  hasPublicAddress(settings);
  const firewallOf = oncePerGroup((request, options) =>
    declareFirewall(settings, request, options),
  );
  return {
    capturesRunning: true,

    check: async (needs) => checkMachineType(machineTypeOf(settings, needs), needs),

    async findImage(name) {
      const { images } = await getImages({ filter: `(name = "${name}") (status = "READY")` });
      return images[0]?.selfLink;
    },

    startVm: (request, options = {}) =>
      declareInstance(settings, firewallOf(request, options), request, options),

    // Stopping a VM would clear its deadline, and only a snapshot can be taken of one that runs.
    capture({ name, source, ...request }) {
      const labels = gcpLabels(request.labels);
      const snapshot = new Snapshot("droidkiln", { sourceDisk: source, labels });
      return new Image(name, { name, sourceSnapshot: snapshot.selfLink, labels }).selfLink;
    },

    publish: ({ name, candidate, family, labels }) =>
      new Image(name, { name, sourceImage: candidate, family, labels: gcpLabels(labels) }).selfLink,
  };
}

export const definition: ProviderDefinition = {
  configNamespace: "gcp",
  optionNames: ["network", "subnet", "address", "allowFrom"],
  create,
};
