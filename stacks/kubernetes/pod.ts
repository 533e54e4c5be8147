import type { core } from "@pulumi/kubernetes/types/input.js";
import type * as pulumi from "@pulumi/pulumi";
import { paths, SERVER_PORT, STOP_SECONDS, USER_ID } from "../../schemas/container.ts";
import { FLEET_PORT } from "../../schemas/fleet.ts";
import { DEVICE_CONTAINER } from "./cluster/requests.ts";
import type { PodDevice } from "./device.ts";
import type { KubernetesArgs } from "./settings.ts";

export interface PodPlan {
  device: PodDevice;
  secretName: pulumi.Input<string>;
  bootSeconds: number;
  drainSeconds: number;
}

export const KEYS_FILE = "keys.json";
const KEYS_FOLDER = "/run/droidkiln-fleet";
const DEFAULT_KVM_RESOURCE = "devices.kubevirt.io/kvm";
/** For the emulator itself, X and the server. */
const OVERHEAD_MIB = 2048;
/** The emulator raises a smaller guest to as much as this, by its Android version and screen. */
const RAISED_MEMORY_MIB = 3072;
const PROBE_SECONDS = 5;

function probe(path: string, patienceSeconds: number): core.v1.Probe {
  return {
    httpGet: { path, port: "http" },
    periodSeconds: PROBE_SECONDS,
    timeoutSeconds: PROBE_SECONDS,
    failureThreshold: Math.ceil(patienceSeconds / PROBE_SECONDS),
  };
}

/** There is no CPU limit, because a throttled guest misses its own timeouts. */
function resourcesOf(device: PodDevice, args: KubernetesArgs): core.v1.ResourceRequirements {
  const kvm = device.kvm && (args.kvmResource ?? DEFAULT_KVM_RESOURCE);
  const memoryMib = Math.max(device.memoryMib, RAISED_MEMORY_MIB) + OVERHEAD_MIB;
  const requests = { memory: `${memoryMib}Mi`, "ephemeral-storage": `${device.diskMib}Mi` };
  return {
    requests: { ...requests, cpu: String(device.cores) },
    limits: {
      memory: requests.memory,
      // Room for a full disk, and for checkpoints of it and of the guest's memory.
      "ephemeral-storage": `${4 * (device.diskMib + memoryMib)}Mi`,
      ...(kvm ? { [kvm]: "1" } : {}),
    },
  };
}

function containerOf(plan: PodPlan, args: KubernetesArgs): core.v1.Container {
  const drain = ["drain", "--timeout", `${plan.drainSeconds}s`];
  return {
    name: DEVICE_CONTAINER,
    image: plan.device.reference,
    imagePullPolicy: plan.device.pullPolicy,
    args: ["--exit-on-failure", "--name", "$(POD_NAME)", "--boot-timeout", `${plan.bootSeconds}s`],
    env: [
      { name: "POD_NAME", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
      { name: "DROIDKILN_FLEET_KEYS_FILE", value: `${KEYS_FOLDER}/${KEYS_FILE}` },
    ],
    ports: [
      { name: "http", containerPort: SERVER_PORT },
      { name: "fleet", containerPort: FLEET_PORT },
    ],
    resources: resourcesOf(plan.device, args),
    startupProbe: probe("/health", plan.bootSeconds + 60),
    // It outlasts a cold reset, since an update goes on only while all new pods are ready at once.
    readinessProbe: probe("/health", 120),
    // Not /health: the server replaces a failed Android itself, and a holder may suspend one.
    livenessProbe: probe("/", 300),
    lifecycle: { preStop: { exec: { command: ["node", paths.server, ...drain] } } },
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: {
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"] },
      readOnlyRootFilesystem: true,
    },
    volumeMounts: [
      { name: "state", mountPath: paths.state },
      { name: "tmp", mountPath: "/tmp" },
      { name: "keys", mountPath: KEYS_FOLDER, readOnly: true },
    ],
  };
}

/** It passes the `restricted` Pod Security level. */
export function podSpecOf(plan: PodPlan, args: KubernetesArgs): core.v1.PodSpec {
  const user = Number(USER_ID);
  const pod: core.v1.PodSpec = {
    containers: [containerOf(plan, args)],
    volumes: [
      { name: "state", emptyDir: {} },
      { name: "tmp", emptyDir: {} },
      { name: "keys", secret: { secretName: plan.secretName, defaultMode: 0o440 } },
    ],
    securityContext: {
      ...{ runAsNonRoot: true, runAsUser: user, runAsGroup: user, fsGroup: user },
      supplementalGroups: args.kvmGroup === undefined ? undefined : [args.kvmGroup],
      seccompProfile: { type: "RuntimeDefault" },
    },
    automountServiceAccountToken: false,
    // A Service named droidkiln-fleet would set DROIDKILN_FLEET_PORT.
    enableServiceLinks: false,
    terminationGracePeriodSeconds: plan.drainSeconds + STOP_SECONDS,
    nodeSelector: {
      "kubernetes.io/os": "linux",
      "kubernetes.io/arch": "amd64",
      ...args.nodeSelector,
    },
    tolerations: args.tolerations,
    imagePullSecrets: args.imagePullSecrets?.map((name) => ({ name })),
  };
  return args.transform?.(pod) ?? pod;
}
