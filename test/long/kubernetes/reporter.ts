// Where no pod runs, this reports their state as a kubelet would.
import { setTimeout as sleep } from "node:timers/promises";
import { PODS, type Cluster } from "./cluster.ts";

const RUNNING = {
  phase: "Running",
  conditions: [{ type: "Ready", status: "True" }],
  containerStatuses: [{ name: "device", ready: true, started: true, state: { running: {} } }],
};
const waiting = (reason: string, message: string) => ({
  containerStatuses: [{ name: "device", state: { waiting: { reason, message } } }],
});

/** By the image's tag. Any other becomes ready. */
const STATES = {
  bad: {},
  odd: waiting("InvalidImageName", "Failed to apply default image tag"),
};

/** With `scheduled`, a pod waits for its node. Returns what ends the reports. */
export function reportPods({ api }: Cluster, { scheduled = false } = {}) {
  let isOver = false;
  const over = (async () => {
    for (; !isOver; await sleep(200)) {
      for (const { metadata, spec, status } of (await api(PODS)).items) {
        const pod = `${PODS}/${metadata.name}`;
        const { uid, resourceVersion } = metadata;
        if (metadata.deletionTimestamp) {
          await api(pod, "DELETE", { gracePeriodSeconds: 0, preconditions: { uid } }).catch(String);
        } else if (status.phase === "Pending" && (spec.nodeName || !scheduled)) {
          const next = STATES[spec.containers[0].image.slice(-3)] ?? RUNNING;
          const patch = { metadata: { resourceVersion }, status: next };
          await api(`${pod}/status`, "PATCH", patch).catch(String);
        }
      }
    }
  })();
  return () => ((isOver = true), over);
}
