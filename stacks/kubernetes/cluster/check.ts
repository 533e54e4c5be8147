// What is certain before any pod changes. Free nodes are not: an autoscaler may add some.
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Kubectl } from "./kubectl.ts";
import type { PodSpec } from "./objects.ts";
import { parseQuantity, requireQuota } from "./quota.ts";
import type { CheckRequest } from "./requests.ts";
import { kvmResourceOf, podRefused } from "./troubles.ts";

/**
 * Kubernetes's own refusals of a pod, whoever makes it. A cluster's further policies may refuse the
 * user's pod and admit the controller's, and a full quota may be full of this fleet.
 */
const CERTAIN_REFUSAL =
  /is forbidden: \[?(violates PodSecurity|failed quota|maximum|minimum|no PriorityClass)|is invalid: [[\s*]*spec/;

async function requireKvmName(kubectl: Kubectl, pod: PodSpec): Promise<void> {
  const wanted = kvmResourceOf(pod);
  if (!wanted) return;
  const nodes = (await kubectl.list("nodes", pod.nodeSelector)) ?? [];
  const offered = nodes
    .flatMap(({ status }) => Object.entries(status.allocatable ?? {}))
    .filter(([name, amount]) => name === wanted || (/kvm/i.test(name) && parseQuantity(amount) > 0))
    .map(([name]) => name);
  if (offered.length === 0 || offered.includes(wanted)) return;
  throw new DroidkilnError(
    "KVM_UNAVAILABLE",
    `No node offers ${wanted}. The nodes have ${[...new Set(offered)].join(" and ")}.`,
    "Set kvmResource to that name. If the devices are for nodes that do not exist yet, name those in nodeSelector.",
  );
}

/** Each part that the user has no right to make is left to the rollout. */
export async function checkCapacity(kubectl: Kubectl, request: CheckRequest): Promise<void> {
  const { name, count, template } = request;
  if (count === 0) return;
  const [refusal = "", quotas = [], own] = await Promise.all([
    kubectl.refusalOf(name, template),
    kubectl.list("resourcequotas"),
    kubectl.list("pods", template.metadata.labels),
  ]);
  if (CERTAIN_REFUSAL.test(refusal)) throw podRefused(refusal);
  if (own) requireQuota(request, quotas, own);
  await requireKvmName(kubectl, template.spec);
}
