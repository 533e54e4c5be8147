// What Kubernetes says of a pod that does not start, as a cause and a fix.
import { DroidkilnError, parseReport } from "../../../schemas/errors.ts";
import type { ContainerStatus, Pod, PodSpec } from "./objects.ts";

/** It ends the rollout once it has lasted that long. */
export interface Trouble {
  /** The same for as long as the trouble is. */
  key: string;
  error: DroidkilnError;
  patienceMs: number;
}

/** A registry may limit its rate, and the kubelet does. */
const PULL_PATIENCE_MS = 60_000;
/** One bad boot can be an overloaded node's. */
const FAILED_BOOTS = 2;

export function kvmResourceOf({ containers }: PodSpec): string | undefined {
  return Object.keys(containers[0]?.resources?.limits ?? {}).find((name) => name.includes("/"));
}

function hintFor(message: string, hints: [RegExp, string][], otherwise: string): string {
  return hints.find(([pattern]) => pattern.test(message))?.[1] ?? otherwise;
}

export function podRefused(refusal: string): DroidkilnError {
  const hint = hintFor(
    refusal,
    [
      [/exceeded quota/, "Raise the quota, or lower the count."],
      [
        /limits\.cpu|cpu limit|cpu usage/,
        "The pods have no CPU limit, as a throttled guest times out. Use a namespace that asks for none, or set one with `transform`.",
      ],
      [/usage per/, "Change the namespace's LimitRange, or the spec's memory, cores or disk."],
    ],
    "Change that rule of the namespace, or fit the pods to it with `transform`.",
  );
  return new DroidkilnError("POD_REFUSED", `The cluster refuses a device's pod: ${refusal}`, hint);
}

/** The scheduler's words, unless it has a place for the pod or has not looked. */
export function whyUnscheduled({ status }: Pod): string | undefined {
  const verdict = status.conditions?.find(({ reason }) => reason === "Unschedulable");
  if (!verdict || status.nominatedNodeName) return undefined;
  return (verdict.message ?? "").replace(/ (no new claims|preemption:).*/s, "");
}

export function noRoom(pod: Pod, waiting: number, count: number): DroidkilnError {
  const [cause = "", kvm] = [whyUnscheduled(pod), kvmResourceOf(pod.spec)];
  const { cpu = "0", memory = "0" } = pod.spec.containers[0]?.resources?.requests ?? {};
  const fewer = waiting < count ? `, or lower the count to ${count - waiting}` : "";
  const fix =
    kvm && cause.includes(`Insufficient ${kvm}`)
      ? `Each device takes one ${kvm}. Install the device plugin that offers it, raise its count, or set kvmResource to your plugin's name${fewer}.`
      : hintFor(
          cause,
          [
            [
              /Insufficient|Too many/,
              `Each device takes ${cpu} CPU and ${memory}. Add nodes${fewer}.`,
            ],
            [/taint/, "Give tolerations for the taints of the nodes that have KVM."],
            [/selector/, "Check nodeSelector. The nodes must also be Linux on amd64."],
          ],
          "Add nodes.",
        );
  return new DroidkilnError(
    "FLEET_TOO_LARGE",
    `${waiting} of ${count} devices fit on no node, and no autoscaler is adding one: ${cause}`,
    `${fix} If nodes are on their way, raise scheduleTimeout.`,
  );
}

function podFailed({ metadata }: Pod, cause: string, hint?: string): DroidkilnError {
  const { name, namespace } = metadata;
  const pod = `--namespace ${namespace} ${name}`;
  const look = `\`kubectl describe pod ${pod}\` and \`kubectl logs ${pod}\` say more.`;
  return new DroidkilnError("POD_FAILED", `${name} does not start: ${cause}`, hint ?? look);
}

/** `restarts` is how many it had when it was first seen. */
export function containerTrouble(
  pod: Pod,
  { state, lastState, restartCount }: ContainerStatus,
  restarts: number,
): Trouble | undefined {
  const { reason = "", message = reason } = state?.waiting ?? {};
  const key = pod.metadata.uid;
  if (/ImagePull|ImageNeverPull|InvalidImageName/.test(reason)) {
    const hint = "Check the image's name, and give imagePullSecrets for a private registry.";
    const patienceMs = reason.includes("ImagePull") ? PULL_PATIENCE_MS : 0;
    return { key, error: podFailed(pod, message, hint), patienceMs };
  }
  if (reason.startsWith("CreateContainer"))
    return { key, error: podFailed(pod, message), patienceMs: PULL_PATIENCE_MS };
  if (reason !== "CrashLoopBackOff" && restartCount <= restarts) return undefined;
  const { reason: ending = "Error", message: log = "" } = lastState?.terminated ?? {};
  const hint = ending === "OOMKilled" ? "Raise `memory` in the Kubernetes settings." : undefined;
  const cause = `its container has ended (${ending}).\n${log}`.trim();
  return { key, error: podFailed(pod, cause, hint), patienceMs: 0 };
}

/** A fleet's server logs JSON once it has its keys. What runs before and beside it logs text. */
function textOf(line: string): string {
  try {
    return String((JSON.parse(line) as { message: unknown }).message);
  } catch {
    return line;
  }
}

/** The server tries again and again, so its pod would fail only when the startup probe gives up. */
export function bootTrouble(pod: Pod, log: string): Trouble | undefined {
  const text = log.split("\n").map(textOf).join("\n");
  const reports = text.split(/^(?=error: )/m).flatMap((part) => parseReport(part) ?? []);
  const last = reports.at(-1);
  if (!last || reports.length < FAILED_BOOTS) return undefined;
  const hint =
    last.code === "KVM_UNAVAILABLE"
      ? "kvmResource must name a device plugin's /dev/kvm, and kvmGroup what `stat -c %g /dev/kvm` prints on a node."
      : last.hint;
  return { key: pod.metadata.uid, error: podFailed(pod, last.message, hint), patienceMs: 0 };
}
