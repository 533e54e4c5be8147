import * as pulumi from "@pulumi/pulumi";
import { FLEET_PORT } from "../../schemas/fleet.ts";
import type { FleetDevice } from "../../schemas/generated/fleet.ts";
import { keyOf } from "../../schemas/hash.ts";
import type { FleetPlan, Placement } from "../fleet/placement.ts";
import { NAME_LABEL } from "./network-policy.ts";
import { checkSettings, type KubernetesArgs } from "./settings.ts";
import { declarePods } from "./stateful-set.ts";

/** Runs a fleet as a StatefulSet, one device to a pod. */
export class KubernetesPlacement implements Placement {
  readonly #args: KubernetesArgs;

  constructor(args: KubernetesArgs = {}) {
    this.#args = args;
  }

  place(plan: FleetPlan, parent: pulumi.Resource): pulumi.Output<FleetDevice[]> {
    const { namespace, nodePorts } = checkSettings(this.#args);
    // Two stacks may each have a fleet of one name, and the provider would let one take the other's.
    const name = pulumi.unsecret(
      plan.secrets.id.apply((id) => `${plan.name}-${keyOf(id).slice(10)}`),
    );
    const labels = { [NAME_LABEL]: "droidkiln", "app.kubernetes.io/instance": name };
    const scope = { prefix: plan.name, metadata: { name, namespace, labels }, parent };
    return declarePods(plan, this.#args, scope).apply((set) =>
      Array.from({ length: plan.count }, (_, index) => {
        const pod = `${set.name}-${index}`;
        return nodePorts
          ? { name: pod, host: nodePorts.host, port: nodePorts.first + index }
          : { name: pod, host: `${pod}.${set.name}.${set.namespace}.svc`, port: FLEET_PORT };
      }),
    );
  }
}
