// One look at a rollout. It reads only the fleet's namespace, and makes do with less.
import { NOT_PERMITTED, type Kubectl } from "./kubectl.ts";
import type { ContainerStatus, Pod, StatefulSet } from "./objects.ts";
import { DEVICE_CONTAINER, type FollowRequest } from "./requests.ts";
import {
  bootTrouble,
  containerTrouble,
  noRoom,
  podRefused,
  whyUnscheduled,
  type Trouble,
} from "./troubles.ts";

export interface Progress {
  isDone: boolean;
  /** How many of the new pods are known to have got that far. */
  started?: number;
  summary: string;
  troubles: Trouble[];
}

interface Finding {
  note?: string;
  trouble?: Trouble;
}

/** What Cluster Autoscaler and Karpenter say of a pod for which they add a node. */
const NODE_IS_COMING = ["TriggeredScaleUp", "Nominated"];
/** A quota counts a pod for a moment after it has gone. */
const REFUSAL_PATIENCE_MS = 10_000;

const deviceOf = ({ status }: Pod): ContainerStatus | undefined =>
  status.containerStatuses?.find(({ name }) => name === DEVICE_CONTAINER);

function countsOf({ spec: { replicas }, status }: StatefulSet): Progress {
  const { replicas: all = 0, updatedReplicas: updated = 0, readyReplicas: ready = 0 } = status;
  const isDone = [all, updated, ready].every((count) => count === replicas);
  return {
    isDone,
    started: updated,
    summary: `${updated} of ${replicas} pods are new, ${ready} ready`,
    troubles: [],
  };
}

export class Survey {
  readonly #kubectl: Kubectl;
  readonly #request: FollowRequest;
  readonly #restartsAtFirst = new Map<string, number>();
  #turn = 0;

  constructor(kubectl: Kubectl, request: FollowRequest) {
    this.#kubectl = kubectl;
    this.#request = request;
  }

  async look(): Promise<Progress> {
    const set = await this.#kubectl.statefulSet(this.#request.name);
    const { replicas, template } = set.spec;
    if (set.status.observedGeneration !== set.metadata.generation)
      return { isDone: false, summary: "waiting for the StatefulSet's controller", troubles: [] };
    const pods = await this.#kubectl.list("pods", template.metadata.labels);
    if (!pods) return countsOf(set);

    const staying = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
    const leaving = pods.length - staying.length;
    const current = staying.filter(
      ({ metadata }) => metadata.labels?.["controller-revision-hash"] === set.status.updateRevision,
    );
    // Not readiness: in a busy fleet, some device is always being reset or is suspended.
    const starting = current.filter((pod) => !deviceOf(pod)?.started);
    const started = current.length - starting.length;
    const findings: Finding[] = await Promise.all([
      // Pods that leave give their room back.
      ...(leaving > 0
        ? [Promise.resolve({ note: `${leaving} stopping, each after its lease` })]
        : [this.#unscheduled(starting, replicas), this.#unmade(set, pods)]),
      this.#failedBoots(starting),
    ]);
    findings.push(...starting.map((pod) => this.#failedContainer(pod)));
    const notes = findings.flatMap(({ note }) => note ?? []);
    return {
      isDone: started === replicas && pods.length === replicas,
      started,
      summary: [`${started} of ${replicas} devices have started`, ...notes].join("; "),
      troubles: findings.flatMap(({ trouble }) => trouble ?? []),
    };
  }

  async #unscheduled(pods: Pod[], count: number): Promise<Finding> {
    const waiting = pods.filter((pod) => whyUnscheduled(pod) !== undefined);
    const [first] = waiting;
    if (!first) return {};
    const events = await this.#kubectl.list("events");
    const ids = new Set<unknown>(waiting.map(({ metadata }) => metadata.uid));
    // A pod that will fit on another's new node gets no event of its own.
    const isComing = events?.some(
      ({ reason = "", involvedObject }) =>
        NODE_IS_COMING.includes(reason) && ids.has(involvedObject.uid),
    );
    if (isComing) return { note: `${waiting.length} wait for the autoscaler's new nodes` };
    const note = `${waiting.length} wait for a node: ${whyUnscheduled(first) ?? ""}`;
    if (!events) return { note };
    const error = noRoom(first, waiting.length, count);
    return {
      note,
      trouble: { key: "no room", error, patienceMs: this.#request.scheduleTimeoutMs },
    };
  }

  async #unmade({ metadata, spec }: StatefulSet, pods: Pod[]): Promise<Finding> {
    if (pods.length >= spec.replicas) return {};
    const refusal = ((await this.#kubectl.list("events")) ?? [])
      .filter(
        (event) => event.reason === "FailedCreate" && event.involvedObject.uid === metadata.uid,
      )
      .sort((one, other) => (one.lastTimestamp ?? "").localeCompare(other.lastTimestamp ?? ""))
      .at(-1)?.message;
    if (refusal === undefined) return {};
    // An event outlives its cause, and the controller tries again ever more seldom.
    const now = await this.#kubectl.refusalOf(metadata.name, spec.template);
    if (now === undefined) return { note: "waiting for the controller's next try" };
    const error = podRefused(refusal.replace(/^.*? failed error: /, ""));
    const patienceMs = NOT_PERMITTED.test(now)
      ? this.#request.scheduleTimeoutMs
      : REFUSAL_PATIENCE_MS;
    return { trouble: { key: "refused", error, patienceMs } };
  }

  #failedContainer(pod: Pod): Finding {
    const device = deviceOf(pod);
    if (!device) return {};
    const restarts = this.#restartsAtFirst.get(pod.metadata.uid) ?? device.restartCount;
    this.#restartsAtFirst.set(pod.metadata.uid, restarts);
    return { trouble: containerTrouble(pod, device, restarts) };
  }

  /** Reads one pod's log at each look. */
  async #failedBoots(pods: Pod[]): Promise<Finding> {
    const booting = pods.filter((pod) => deviceOf(pod)?.state?.running);
    const pod = booting[this.#turn++ % booting.length];
    return { trouble: pod && bootTrouble(pod, await this.#kubectl.log(pod.metadata.name)) };
  }
}
