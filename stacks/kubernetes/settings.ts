import type { core, networking } from "@pulumi/kubernetes/types/input.js";
import { DroidkilnError } from "../../schemas/errors.ts";
import { suggest } from "../../schemas/nearest.ts";
import { parseDuration, parseMib } from "../../schemas/sizes.ts";

export interface KubernetesArgs {
  /** It must exist. Default: the provider's. */
  namespace?: string;
  /** What the cluster's device plugin calls /dev/kvm. `false` asks for none. Default: `devices.kubevirt.io/kvm`. */
  kvmResource?: string | false;
  /** The id of the group that may open /dev/kvm on the nodes, unless anyone may. */
  kvmGroup?: number;
  /** The spec's `memory`, as in `4G`. Needed when the image is given by its name. */
  memory?: string;
  /** The spec's `cores`, when the image is given by its name. Default: 2. */
  cores?: number;
  nodeSelector?: Record<string, string>;
  tolerations?: core.v1.Toleration[];
  /** The names of Secrets in the namespace. */
  imagePullSecrets?: string[];
  /** Who may connect to the devices. Default: the namespace's other pods, or anyone with `nodePorts`. */
  clients?: networking.v1.NetworkPolicyPeer[];
  /** What the devices may reach besides DNS and public addresses, such as an app's backend. */
  egress?: networking.v1.NetworkPolicyEgressRule[];
  /** For jobs outside the cluster: device N is on port `first + N` of the nodes, which `host` leads to. */
  nodePorts?: { host: string; first: number };
  /** How long a pod may fit on no node while no autoscaler says that it adds one. Default: `1m`. */
  scheduleTimeout?: string;
  /** The last word on the pods. */
  transform?: (pod: core.v1.PodSpec) => core.v1.PodSpec;
}

type Rule = [expected: string, holds: (value: unknown) => boolean];

const matches = (value: unknown, pattern: RegExp): boolean =>
  typeof value === "string" && pattern.test(value);
const isWhole = (value: unknown, least: number, most: number): boolean =>
  Number.isInteger(value) && Number(value) >= least && Number(value) <= most;
const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const objects: Rule = ["a list of objects", (list) => Array.isArray(list) && list.every(isObject)];

/** The API server checks what is inside Kubernetes's own objects. */
const rules: Record<keyof KubernetesArgs, Rule> = {
  namespace: ["a namespace's name", (name) => matches(name, /^[a-z\d][a-z\d-]{0,62}$/)],
  kvmResource: [
    "a name such as squat.ai/kvm, or false",
    (name) => name === false || matches(name, /^[a-z\d.-]+\/[\w.-]+$/),
  ],
  kvmGroup: ["a group's number", (id) => isWhole(id, 0, 2 ** 31 - 1)],
  memory: ["a size such as 4G", (size) => typeof size === "string" && Boolean(parseMib(size))],
  cores: ["a whole number from 1 to 64", (cores) => isWhole(cores, 1, 64)],
  nodeSelector: ["an object of labels", isObject],
  tolerations: objects,
  imagePullSecrets: [
    "a list of names",
    (list) => Array.isArray(list) && list.every((name) => matches(name, /./)),
  ],
  clients: objects,
  egress: objects,
  nodePorts: [
    "an object with a host and a first port",
    (ports) => isObject(ports) && matches(ports.host, /^\S+$/) && isWhole(ports.first, 1, 65535),
  ],
  scheduleTimeout: [
    "a duration such as 5m",
    (text) => typeof text === "string" && parseDuration(text) > 0,
  ],
  transform: ["a function", (transform) => typeof transform === "function"],
};

export function invalidSetting(cause: string, hint = "docs/kubernetes.md lists them."): Error {
  return new DroidkilnError("CONFIG_INVALID", `In the Kubernetes settings, ${cause}`, hint);
}

/** They may come from stack config, which has no types. */
export function checkSettings(args: unknown): KubernetesArgs {
  if (!isObject(args)) throw invalidSetting("an object is expected.");
  for (const [key, value] of Object.entries(args)) {
    if (!Object.hasOwn(rules, key))
      throw invalidSetting(`"${key}" is unknown.${suggest(key, Object.keys(rules))}`);
    const [expected, holds] = rules[key as keyof KubernetesArgs];
    if (value !== undefined && !holds(value)) throw invalidSetting(`${key} must be ${expected}.`);
  }
  return args;
}
