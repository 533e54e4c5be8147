import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { definition } from "../../../stacks/providers/aws/index.ts";
import { instanceTypeOf } from "../../../stacks/providers/aws/instance-type.ts";
import { Component, reveal, runWithMocks, type Mocks } from "../../support/pulumi-mocks.ts";
import { needs, vmRequest } from "./samples.ts";

const plain = { supportedArchitectures: ["x86_64"], defaultVcpus: 4, memorySize: 16384 };
const nesting = { ...plain, supportedCpuFeatures: ["nested-virtualization"] };
const instanceTypes = new Map<string, object>([
  ["m8i.xlarge", nesting],
  ["m8i.large", { ...nesting, defaultVcpus: 2 }],
  ["m5.xlarge", plain],
  ["m6a.xlarge", { ...plain, supportedCpuFeatures: ["amd-sev-snp"] }],
  ["c5.metal", { ...plain, bareMetal: true }],
  ["c6g.metal", { ...plain, bareMetal: true, supportedArchitectures: ["arm64"] }],
]);
const cloud: Mocks = {
  outputs: () => ({ publicIp: "192.0.2.7", privateIp: "10.0.0.2" }),
  functions: {
    "aws:ec2/getAmi:getAmi": () => ({ id: "ami-debian" }),
    "aws:ec2/getAmiIds:getAmiIds": ({ filters }) => ({
      ids: JSON.stringify(filters).includes('"shop-1"') ? ["ami-1"] : [],
    }),
    "aws:ec2/getSubnet:getSubnet": ({ id }) => ({ vpcId: `vpc-of-${id}` }),
    "aws:index/getRegion:getRegion": () => ({ region: "eu-west-1" }),
    "aws:ec2/getInstanceType:getInstanceType": ({ instanceType }) => {
      if (instanceTypes.has(instanceType)) return instanceTypes.get(instanceType)!;
      throw new Error("InvalidInstanceType");
    },
  },
};
const aws = (settings = {}) => definition.create({ options: {}, ...settings });

describe("an AWS builder", () => {
  const builder = (settings = {}) =>
    runWithMocks(cloud, () => aws(settings).startVm(vmRequest({ lifetimeSeconds: 3600 })));

  it("starts from Debian's own image, nests, and has no identity", async () => {
    const { inputsOf, calls } = await builder();
    expect(calls[0]?.inputs.owners).toEqual(["136693071363"]);
    expect(inputsOf("Instance")[0]).toMatchObject({
      ami: "ami-debian",
      instanceType: "m8i.xlarge",
      cpuOptions: { nestedVirtualization: "enabled" },
      metadataOptions: { httpTokens: "required" },
    });
    expect(inputsOf("Instance")[0]).not.toHaveProperty("iamInstanceProfile");
  });

  it("is terminated, with its disk, when its timer runs out", async () => {
    const [instance] = (await builder()).inputsOf("Instance");
    expect(instance.instanceInitiatedShutdownBehavior).toBe("terminate");
    expect(instance.rootBlockDevice).toMatchObject({ deleteOnTermination: true, volumeSize: 32 });
    expect(parse(reveal(instance.userData)).bootcmd[0].join(" ")).toMatch(/=3600 .* poweroff$/);
  });

  it("gets its host key as a secret", async () => {
    const { value, inputsOf } = await builder();
    const config = parse(reveal(inputsOf("Instance")[0].userData));
    expect(config.ssh_keys.ed25519_private).toBe("PRIVATE HOST KEY");
    expect(value).toMatchObject({ host: "192.0.2.7", hostKey: "ssh-ed25519 INJECTED" });
  });

  it("has no open port but SSH", async () => {
    const { inputsOf } = await builder();
    expect(inputsOf("Instance")[0].vpcSecurityGroupIds).toEqual(["id-shop-builder"]);
    expect(inputsOf("SecurityGroup")[0].ingress).toEqual([
      { protocol: "tcp", fromPort: 22, toPort: 22, cidrBlocks: ["0.0.0.0/0"] },
    ]);
  });

  it("does not ask metal to nest", async () => {
    const { inputsOf } = await builder({ machineType: "m7i.metal-24xl" });
    expect(inputsOf("Instance")[0]).not.toHaveProperty("cpuOptions");
  });
});

it("declares a VM's rules again in each run of a program", async () => {
  const provider = aws();
  const run = () => runWithMocks(cloud, () => provider.startVm(vmRequest()));
  await run();
  expect((await run()).inputsOf("SecurityGroup")).toHaveLength(1);
});

it("gives a group one security group, and its private VMs no timer", async () => {
  const options = { address: "private", subnet: "subnet-1", allowFrom: "10.0.0.0/8" };
  const { value, inputsOf } = await runWithMocks(cloud, () => {
    const provider = aws({ options });
    const request = { group: "ci", image: "ami-1" };
    const parent = new Component("test:index:Fleet", "ci");
    return ["ci-1", "ci-2"].map(
      (name) => provider.startVm(vmRequest({ ...request, name }), { parent }).host,
    );
  });
  expect(value).toEqual(["10.0.0.2", "10.0.0.2"]);
  expect(inputsOf("SecurityGroup")).toMatchObject([
    { vpcId: "vpc-of-subnet-1", ingress: [{ cidrBlocks: ["10.0.0.0/8"] }] },
  ]);
  const [instance] = inputsOf("Instance");
  expect(instance).toMatchObject({ ami: "ami-1", associatePublicIpAddress: false });
  expect(reveal(instance.userData)).not.toContain("poweroff");
});

it("gives an image its name and family when it is published, and not before", async () => {
  const request = { name: "shop-candidate", source: "i-1", labels: {} };
  const captured = await runWithMocks(cloud, () => aws().capture(request));
  expect(captured.inputsOf("AmiFromInstance")).toEqual([
    { name: "shop-candidate", sourceInstanceId: "i-1", snapshotWithoutReboot: true, tags: {} },
  ]);
  const { inputsOf } = await runWithMocks(cloud, () =>
    aws().publish({ name: "shop-1", candidate: captured.value, family: "shop", labels: {} }),
  );
  expect(inputsOf("AmiCopy")[0]).toMatchObject({
    ...{ name: "shop-1", sourceAmiId: "id-shop-candidate", sourceAmiRegion: "eu-west-1" },
    tags: { "droidkiln-family": "shop" },
  });
});

it("finds only the account's own, available images", async () => {
  const find = () => Promise.all(["shop-1", "shop-2"].map((name) => aws().findImage(name)));
  const { value, calls } = await runWithMocks(cloud, find);
  expect(value).toEqual(["ami-1", undefined]);
  expect(calls[0]?.inputs.owners).toEqual(["self"]);
  expect(calls[0]?.inputs.filters).toContainEqual({ name: "state", values: ["available"] });
});

it.each([
  [2, 8192, "m8i.large"],
  [2, 8193, "m8i.xlarge"],
  [5, 1024, "m8i.2xlarge"],
  [33, 1024, "m8i.12xlarge"],
])("fits %i cores and %i MiB on %s", (cores, memoryMib, type) => {
  expect(instanceTypeOf({ options: {} }, { ...needs, cores, memoryMib })).toBe(type);
});

describe("a preview", () => {
  const check = (machineType?: string) =>
    runWithMocks({ ...cloud, preview: true }, () => aws({ machineType }).check(needs));

  it.each([
    ["m5.xlarge", "MACHINE_CANNOT_NEST"],
    ["m6a.xlarge", "MACHINE_CANNOT_NEST"],
    ["c6g.metal", "MACHINE_CANNOT_NEST"],
    ["m8i.large", "MACHINE_TOO_SMALL"],
    ["m8i.huge", "MACHINE_UNKNOWN"],
  ])("refuses %s", (type, code) => expect(check(type)).rejects.toMatchObject({ code }));

  it.each([undefined, "c5.metal"])("takes %s", (type) =>
    expect(check(type)).resolves.toBeDefined(),
  );
});
