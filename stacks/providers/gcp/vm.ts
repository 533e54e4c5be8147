import { Firewall } from "@pulumi/gcp/compute/firewall.js";
import { Instance } from "@pulumi/gcp/compute/instance.js";
import * as pulumi from "@pulumi/pulumi";
import { LOGIN_USER } from "../cloud-init.ts";
import type { ProviderSettings, Vm, VmRequest } from "../provider.ts";
import { allowedRanges, hasPublicAddress, SSH_PORT } from "../reach.ts";
import { readHostKey } from "./host-key.ts";
import { gcpLabels } from "./labels.ts";
import { machineTypeOf, seriesOf } from "./machine-type.ts";

const DEBIAN = "debian-cloud/debian-13";
/** These default to a hard disk. Newer series default to the only kind of SSD that they take. */
const HARD_DISK_SERIES = ["n1", "n2", "n2d", "c2", "c2d", "e2", "t2d"];

const networkOf = ({ options }: ProviderSettings): string => options.network ?? "default";

export interface TagRules {
  /** They hold for the VMs that have this network tag. */
  tag: string;
  rules: Firewall[];
}

/** It outranks the default network's rules, which open more. */
export function declareFirewall(
  settings: ProviderSettings,
  request: VmRequest,
  options: pulumi.CustomResourceOptions,
): TagRules {
  const tag = request.group ?? request.name;
  const common = { network: networkOf(settings), direction: "INGRESS", targetTags: [tag] };
  const allows = [{ protocol: "tcp", ports: [String(SSH_PORT)] }];
  const allow = { ...common, priority: 100, sourceRanges: allowedRanges(settings), allows };
  const denies = [{ protocol: "all" }];
  const deny = { ...common, priority: 101, sourceRanges: ["0.0.0.0/0"], denies };
  const rules = [
    new Firewall(`${tag}-in`, allow, options),
    new Firewall(`${tag}-no`, deny, options),
  ];
  return { tag, rules };
}

/** It has no `serviceAccount`, and so no identity. */
export function declareInstance(
  settings: ProviderSettings,
  { tag, rules }: TagRules,
  request: VmRequest,
  options: pulumi.CustomResourceOptions,
): Vm {
  const { name, image, needs, loginKey, lifetimeSeconds } = request;
  const machineType = machineTypeOf(settings, needs);
  const series = seriesOf(machineType);
  const labels = gcpLabels(request.labels);
  const isPublic = hasPublicAddress(settings);
  const instance = new Instance(
    name,
    {
      machineType,
      minCpuPlatform: series === "n1" ? "Intel Haswell" : undefined,
      advancedMachineFeatures: needs.kvm ? { enableNestedVirtualization: true } : undefined,
      bootDisk: {
        autoDelete: true,
        initializeParams: {
          image: image ?? settings.base ?? DEBIAN,
          size: needs.diskGib,
          type: HARD_DISK_SERIES.includes(series) ? "pd-balanced" : undefined,
          labels,
        },
      },
      networkInterfaces: [
        {
          network: networkOf(settings),
          subnetwork: settings.options.subnet,
          accessConfigs: isPublic ? [{}] : [],
        },
      ],
      metadata: {
        "ssh-keys": pulumi.interpolate`${LOGIN_USER}:${loginKey}`,
        "block-project-ssh-keys": "TRUE",
        "enable-oslogin": "FALSE",
        "enable-guest-attributes": "TRUE",
      },
      scheduling: lifetimeSeconds
        ? { maxRunDuration: { seconds: lifetimeSeconds }, instanceTerminationAction: "DELETE" }
        : undefined,
      tags: [tag],
      labels,
    },
    pulumi.mergeOptions(options, { dependsOn: rules }),
  );
  return {
    source: instance.bootDisk.source,
    host: instance.networkInterfaces.apply(
      ([first]) => (isPublic ? first?.accessConfigs?.[0]?.natIp : first?.networkIp) ?? "",
    ),
    port: pulumi.output(SSH_PORT),
    user: pulumi.output(LOGIN_USER),
    hostKey: instance.selfLink.apply((link) => readHostKey(link, { parent: instance })),
  };
}
