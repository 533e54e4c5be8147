import { pathToFileURL } from "node:url";
import * as pulumi from "@pulumi/pulumi";
import { codeOf, DroidkilnError } from "../../schemas/errors.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { configCount, configMap } from "../config-values.ts";
import { VmPlacement } from "../providers/fleet/vm-placement.ts";
import { throwVisibly } from "../visible-error.ts";
import type { Placement } from "./placement.ts";

export const placementKeys = ["fleetKubernetes", "fleetDevicesPerVm"] as const;

/** Loaded by its path, so that only a stack that uses it needs `@pulumi/kubernetes`. */
async function loadKubernetes(settings: unknown): Promise<Placement> {
  try {
    const entry = (await import(pathToFileURL(packagePath("dist", "kubernetes.js")).href)) as {
      KubernetesPlacement: new (settings: unknown) => Placement;
    };
    return new entry.KubernetesPlacement(settings);
  } catch (error) {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new DroidkilnError(
      "PROVIDER_NOT_INSTALLED",
      "A fleet on Kubernetes needs @pulumi/kubernetes.",
      "Run `npm install @pulumi/kubernetes` where droidkiln is installed.",
    );
  }
}

/** The placement that stack config chooses, if it chooses one. */
export function placementFromConfig(): Placement | undefined {
  const kubernetes = configMap("fleetKubernetes");
  const devicesPerVm = configCount("fleetDevicesPerVm");
  if (kubernetes === undefined)
    return devicesPerVm === undefined ? undefined : new VmPlacement({ devicesPerVm });
  if (devicesPerVm !== undefined)
    throw new DroidkilnError(
      "CONFIG_INVALID",
      "fleetDevicesPerVm does not apply to Kubernetes, where each pod has one device.",
      "Remove it, or fleetKubernetes.",
    );
  return {
    place: (plan, parent) =>
      pulumi.output(
        loadKubernetes(kubernetes)
          .then((placement) => placement.place(plan, parent))
          .catch(throwVisibly),
      ),
  };
}
