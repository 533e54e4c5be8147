import { Service } from "@pulumi/kubernetes/core/v1/service.js";
import * as pulumi from "@pulumi/pulumi";
import { FLEET_PORT } from "../../schemas/fleet.ts";

const FLEET_PORTS = [{ name: "fleet", port: FLEET_PORT }];
/** The provider would wait for a Service's pods, which wait for the Service. */
const NO_WAIT = { "pulumi.com/skipAwait": "true" };

/** What a fleet's objects share. */
export interface Scope {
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
export function declareHeadlessService({ prefix, metadata, parent }: Scope): Service {
  const spec = { selector: metadata.labels, ports: FLEET_PORTS, publishNotReadyAddresses: true };
  return new Service(
    prefix,
    { metadata: { ...metadata, annotations: NO_WAIT }, spec: { ...spec, clusterIP: "None" } },
    { parent },
  );
}

export function declareNodePort(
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
