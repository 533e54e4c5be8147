import type { networking } from "@pulumi/kubernetes/types/input.js";
import type * as pulumi from "@pulumi/pulumi";
import { FLEET_PORT } from "../../schemas/fleet.ts";
import type { KubernetesArgs } from "./settings.ts";

export const NAME_LABEL = "app.kubernetes.io/name";

/** Where pods, nodes, the cloud's metadata and a company's own machines are. */
const PRIVATE_V4 = [
  ...["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16"],
  "240.0.0.0/4",
  // Azure's WireServer, which hands out a node's own credentials.
  "168.63.129.16/32",
];
const PUBLIC = [
  { ipBlock: { cidr: "0.0.0.0/0", except: PRIVATE_V4 } },
  { ipBlock: { cidr: "2000::/3" } },
];

const NOT_A_DEVICE = { key: NAME_LABEL, operator: "NotIn", values: ["droidkiln"] };

function ingressOf({
  clients,
  nodePorts,
}: KubernetesArgs): networking.v1.NetworkPolicyIngressRule[] {
  // To Kubernetes, a rule with an empty list admits everyone.
  if (clients?.length === 0) return [];
  // What comes through a node port has a node's address, which no selector names.
  const usual = nodePorts ? undefined : [{ podSelector: { matchExpressions: [NOT_A_DEVICE] } }];
  return [{ ports: [{ protocol: "TCP", port: FLEET_PORT }], from: clients ?? usual }];
}

/** Only the TLS port is open. An app on a device reaches what its pod does, so that is little. */
export function networkPolicyOf(
  matchLabels: Record<string, pulumi.Input<string>>,
  args: KubernetesArgs,
): networking.v1.NetworkPolicySpec {
  const dns = { ports: ["UDP", "TCP"].map((protocol) => ({ protocol, port: 53 })) };
  return {
    podSelector: { matchLabels },
    policyTypes: ["Ingress", "Egress"],
    ingress: ingressOf(args),
    egress: [dns, { to: PUBLIC }, ...(args.egress ?? [])],
  };
}
