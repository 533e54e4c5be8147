// Deep imports keep the package's other modules from loading.
import { StatefulSet } from "@pulumi/kubernetes/apps/v1/statefulSet.js";
import { Secret } from "@pulumi/kubernetes/core/v1/secret.js";
import { Service } from "@pulumi/kubernetes/core/v1/service.js";
import { NetworkPolicy } from "@pulumi/kubernetes/networking/v1/networkPolicy.js";
import * as pulumi from "@pulumi/pulumi";
import { FLEET_PORT } from "../../schemas/fleet.ts";
import type { FleetDevice } from "../../schemas/generated/fleet.ts";
import { keyOf } from "../../schemas/hash.ts";
import type { FleetPlan, Placement } from "../fleet/placement.ts";
import { podDeviceOf } from "./device.ts";
import { NAME_LABEL, networkPolicyOf } from "./network-policy.ts";
import { KEYS_FILE, podSpecOf } from "./pod.ts";
import { checkSettings, type KubernetesArgs } from "./settings.ts";

const BOOT_MS = 10 * 60_000;
const PULL_SECONDS = 15 * 60;
const SECONDS_PER_POD = 120;
const FLEET_PORTS = [{ name: "fleet", port: FLEET_PORT }];
/** The provider would wait for a Service's pods, which wait for the Service. */
const NO_WAIT = { "pulumi.com/skipAwait": "true" };

/** The provider's JSONPath parser takes no spaces between these. */
const ROLLED_OUT = [
  "@.observedGeneration==$.metadata.generation",
  ...["replicas", "updatedReplicas", "readyReplicas"].map((key) => `@.${key}==$.spec.replicas`),
];
/** The provider's own wait takes the status from before an update for its result, if it looks early. */
const WAIT_FOR_ROLLOUT = { "pulumi.com/waitFor": `jsonpath={$[?${ROLLED_OUT.join("&&")}]}` };

/** What a fleet's objects share. */
interface Scope {
  /** For Pulumi. */
  prefix: string;
  metadata: {
    name: pulumi.Output<string>;
    namespace?: string;
    labels: Record<string, pulumi.Input<string>>;
  };
  parent: pulumi.Resource;
}

/** A device is not ready while it resets, and its clients must still reach it. */
function declareHeadlessService({ prefix, metadata, parent }: Scope): Service {
  const spec = { selector: metadata.labels, ports: FLEET_PORTS, publishNotReadyAddresses: true };
  return new Service(
    prefix,
    { metadata: { ...metadata, annotations: NO_WAIT }, spec: { ...spec, clusterIP: "None" } },
    { parent },
  );
}

function declareNodePort(
  { prefix, metadata, parent }: Scope,
  index: number,
  port: number,
): Service {
  const name = pulumi.interpolate`${metadata.name}-${index}`;
  const spec = {
    type: "NodePort",
    selector: { "statefulset.kubernetes.io/pod-name": name },
    ports: FLEET_PORTS.map((inside) => ({ ...inside, nodePort: port })),
    publishNotReadyAddresses: true,
  };
  const own = { ...metadata, name, annotations: NO_WAIT };
  return new Service(`${prefix}-${index}`, { metadata: own, spec }, { parent });
}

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

    const set = this.#declarePods(plan, scope);
    const indexes = Array.from({ length: plan.count }, (_, index) => index);
    const services = nodePorts
      ? indexes.map((index) => declareNodePort(scope, index, nodePorts.first + index).id)
      : [];
    return pulumi.all([set.metadata, pulumi.all(services)]).apply(([made]) =>
      indexes.map((index) => {
        const pod = `${made.name}-${index}`;
        return nodePorts
          ? { name: pod, host: nodePorts.host, port: nodePorts.first + index }
          : { name: pod, host: `${pod}.${made.name}.${made.namespace}.svc`, port: FLEET_PORT };
      }),
    );
  }

  #declarePods(plan: FleetPlan, scope: Scope): StatefulSet {
    const { prefix, metadata, parent } = scope;
    const { labels } = metadata;
    const device = podDeviceOf(plan.image, this.#args);
    const stringData = { [KEYS_FILE]: plan.secrets.deviceKeys };
    const secret = new Secret(prefix, { metadata, stringData }, { parent });
    const spec = networkPolicyOf(labels, this.#args);
    const policy = new NetworkPolicy(prefix, { metadata, spec }, { parent });
    const bootSeconds = Math.ceil((plan.bootTimeoutMs ?? BOOT_MS) / 1000);
    const drainSeconds = Math.ceil(plan.drainTimeoutMs / 1000);
    const pod = { device, secretName: secret.metadata.name, bootSeconds, drainSeconds };
    // Kubernetes never calls a rollout failed, so this is how long a bad image holds `pulumi up`.
    const start = PULL_SECONDS + bootSeconds;
    const rollout = start + drainSeconds + plan.count * SECONDS_PER_POD;
    return new StatefulSet(
      prefix,
      {
        // A status leaves out the counts that are 0.
        metadata: { ...metadata, annotations: plan.count > 0 ? WAIT_FOR_ROLLOUT : undefined },
        spec: {
          replicas: plan.count,
          serviceName: declareHeadlessService(scope).metadata.name,
          selector: { matchLabels: labels },
          // For starting. An update still waits for each pod, and stops at one that is never ready.
          podManagementPolicy: "Parallel",
          updateStrategy: {
            type: "RollingUpdate",
            rollingUpdate: plan.batch > 1 ? { maxUnavailable: plan.batch } : undefined,
          },
          template: { metadata: { labels }, spec: podSpecOf(pod, this.#args) },
        },
      },
      {
        parent,
        dependsOn: [policy],
        customTimeouts: { create: `${start}s`, update: `${rollout}s` },
      },
    );
  }
}
