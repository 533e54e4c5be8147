import { getAmiOutput } from "@pulumi/aws/ec2/getAmi.js";
import { getSubnetOutput } from "@pulumi/aws/ec2/getSubnet.js";
import { Instance } from "@pulumi/aws/ec2/instance.js";
import { SecurityGroup } from "@pulumi/aws/ec2/securityGroup.js";
import * as pulumi from "@pulumi/pulumi";
import { cloudInit, LOGIN_USER } from "../cloud-init.ts";
import type { ProviderSettings, Vm, VmRequest } from "../provider.ts";
import { allowedRanges, hasPublicAddress, SSH_PORT } from "../reach.ts";
import { instanceTypeOf, isMetal } from "./instance-type.ts";

const DEBIAN = {
  owners: ["136693071363"],
  filters: [{ name: "name", values: ["debian-13-amd64-*"] }],
  mostRecent: true,
};

export function declareSecurityGroup(
  settings: ProviderSettings,
  request: VmRequest,
  options: pulumi.CustomResourceOptions,
): SecurityGroup {
  const { subnet } = settings.options;
  const cidrBlocks = allowedRanges(settings);
  return new SecurityGroup(
    request.group ?? request.name,
    {
      vpcId: subnet ? getSubnetOutput({ id: subnet }, options).vpcId : undefined,
      ingress: [{ protocol: "tcp", fromPort: SSH_PORT, toPort: SSH_PORT, cidrBlocks }],
      egress: [{ protocol: "-1", fromPort: 0, toPort: 0, cidrBlocks: ["0.0.0.0/0"] }],
      tags: request.labels,
    },
    options,
  );
}

/** It has no `iamInstanceProfile`, and so no identity. */
export function declareInstance(
  settings: ProviderSettings,
  group: SecurityGroup,
  request: VmRequest,
  options: pulumi.CustomResourceOptions,
): Vm {
  const { name, needs, lifetimeSeconds } = request;
  const { parent, provider } = options;
  const instanceType = instanceTypeOf(settings, needs);
  const image = request.image ?? settings.base;
  const isPublic = hasPublicAddress(settings);
  const tags = { ...request.labels, Name: name };
  const instance = new Instance(
    name,
    {
      ami: image ?? getAmiOutput(DEBIAN, { parent, provider }).id,
      instanceType,
      cpuOptions:
        needs.kvm && !isMetal(instanceType) ? { nestedVirtualization: "enabled" } : undefined,
      rootBlockDevice: {
        volumeType: "gp3",
        volumeSize: needs.diskGib,
        encrypted: true,
        deleteOnTermination: true,
        tags,
      },
      subnetId: settings.options.subnet,
      associatePublicIpAddress: isPublic,
      vpcSecurityGroupIds: [group.id],
      metadataOptions: { httpTokens: "required", httpPutResponseHopLimit: 1 },
      userData: cloudInit(request, { powerOffTimer: true }),
      // cloud-init reads keys once.
      userDataReplaceOnChange: true,
      // EC2 has no deadline, but it ends an instance that the timer powers off.
      instanceInitiatedShutdownBehavior: lifetimeSeconds ? "terminate" : "stop",
      tags,
    },
    // Debian may publish a newer image in the middle of a build.
    pulumi.mergeOptions(options, { ignoreChanges: image === undefined ? ["ami"] : [] }),
  );
  return {
    source: instance.id,
    host: isPublic ? instance.publicIp : instance.privateIp,
    port: pulumi.output(SSH_PORT),
    user: pulumi.output(LOGIN_USER),
    hostKey: pulumi.output(request.hostKey.publicKey),
  };
}
