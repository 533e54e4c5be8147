// Deep imports keep the package's other modules from loading.
import { StatefulSet } from "@pulumi/kubernetes/apps/v1/statefulSet.js";
import { Secret } from "@pulumi/kubernetes/core/v1/secret.js";
import { NetworkPolicy } from "@pulumi/kubernetes/networking/v1/networkPolicy.js";
import type { apps, core } from "@pulumi/kubernetes/types/input.js";
import * as pulumi from "@pulumi/pulumi";
import { STOP_SECONDS } from "../../schemas/container.ts";
import { parseDuration } from "../../schemas/sizes.ts";
import type { FleetPlan } from "../fleet/placement.ts";
import { declareClusterCommand, hasKubectl } from "./cluster-commands.ts";
import { podDeviceOf } from "./device.ts";
import { networkPolicyOf } from "./network-policy.ts";
import { KEYS_FILE, podSpecOf } from "./pod.ts";
import { declareHeadlessService, declareNodePort, type Scope } from "./services.ts";
import type { KubernetesArgs } from "./settings.ts";

const BOOT_MS = 10 * 60_000;
const PULL_SECONDS = 15 * 60;
const SECONDS_PER_POD = 120;

/** The provider's JSONPath parser takes no spaces between these. */
const ROLLED_OUT = [
  "@.observedGeneration==$.metadata.generation",
  ...["replicas", "updatedReplicas", "readyReplicas"].map((key) => `@.${key}==$.spec.replicas`),
];
/** The provider's own wait takes the status from before an update for its result, if it looks early. */
const WAIT_FOR_ROLLOUT = { "pulumi.com/waitFor": `jsonpath={$[?${ROLLED_OUT.join("&&")}]}` };
/** Not skipAwait, with which a destroy would take the policy from pods that still run. */
const WAIT_FOR_OBJECT = { "pulumi.com/waitFor": "jsonpath={.metadata.uid}" };

function specOf(
  { count, batch }: FleetPlan,
  scope: Scope,
  template: core.v1.PodTemplateSpec,
): apps.v1.StatefulSetSpec {
  return {
    replicas: count,
    serviceName: declareHeadlessService(scope).metadata.name,
    selector: { matchLabels: scope.metadata.labels },
    // For starting. An update still waits for each pod, and stops at one that is never ready.
    podManagementPolicy: "Parallel",
    updateStrategy: {
      type: "RollingUpdate",
      rollingUpdate: batch > 1 ? { maxUnavailable: batch } : undefined,
    },
    template,
  };
}

/** What must be there for as long as a pod runs. */
function declareSurroundings(count: number, args: KubernetesArgs, scope: Scope): pulumi.Resource[] {
  const { prefix, metadata, parent } = scope;
  const spec = networkPolicyOf(metadata.labels, args);
  const { nodePorts } = args;
  return [
    new NetworkPolicy(prefix, { metadata, spec }, { parent }),
    ...(nodePorts
      ? Array.from({ length: count }, (_, n) => declareNodePort(scope, n, nodePorts.first + n))
      : []),
  ];
}

/** Returns the StatefulSet's name, once every device has started. */
export function declarePods(
  plan: FleetPlan,
  args: KubernetesArgs,
  scope: Scope,
): pulumi.Output<{ name: string; namespace: string }> {
  const { prefix, metadata, parent } = scope;
  const { count } = plan;
  const device = podDeviceOf(plan.image, args);
  const stringData = { [KEYS_FILE]: plan.secrets.deviceKeys };
  const secret = new Secret(prefix, { metadata, stringData }, { parent });
  const bootSeconds = Math.ceil((plan.bootTimeoutMs ?? BOOT_MS) / 1000);
  const drainSeconds = Math.ceil(plan.drainTimeoutMs / 1000);
  // A new image under an old tag must replace the pods too.
  const annotations = device.imageId && { "droidkiln/image": device.imageId };
  const template = {
    metadata: { labels: metadata.labels, annotations },
    spec: podSpecOf({ device, secretName: secret.metadata.name, bootSeconds, drainSeconds }, args),
  };
  const start = PULL_SECONDS + bootSeconds;
  const rollout = start + drainSeconds + count * SECONDS_PER_POD;
  const stop = drainSeconds + STOP_SECONDS + SECONDS_PER_POD;

  // The provider has chosen the namespace, if the user has not.
  const fleet = { name: metadata.name, namespace: secret.metadata.namespace };
  const follows = hasKubectl();
  const dependsOn = declareSurroundings(count, args, scope);
  if (follows)
    dependsOn.push(
      declareClusterCommand(`${prefix}-capacity`, { ...fleet, count, template }, parent),
    );
  else
    void pulumi.log.warn(
      "kubectl is not on PATH, so capacity is not checked, and a pod that cannot start holds `pulumi up` until its timeout.",
      parent,
    );
  // A status leaves out the counts that are 0.
  const wait = follows || count === 0 ? WAIT_FOR_OBJECT : WAIT_FOR_ROLLOUT;
  const customTimeouts = { create: `${start}s`, update: `${rollout}s`, delete: `${stop}s` };
  const set = new StatefulSet(
    prefix,
    { metadata: { ...metadata, annotations: wait }, spec: specOf(plan, scope, template) },
    { parent, dependsOn, customTimeouts },
  );
  if (!follows) return set.metadata;

  const request = {
    ...{ ...fleet, change: pulumi.interpolate`${set.metadata.uid} ${set.metadata.generation}` },
    ...{
      timeoutMs: (stop + start) * 1000,
      scheduleTimeoutMs: parseDuration(args.scheduleTimeout ?? "1m"),
    },
  };
  const { stdout } = declareClusterCommand(`${prefix}-rollout`, request, parent);
  return pulumi.unsecret(stdout).apply(() => set.metadata);
}
