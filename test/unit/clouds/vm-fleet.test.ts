// test/long/vm-fleet.test.ts has the order of a rollout, which only a real engine shows.
import * as pulumi from "@pulumi/pulumi";
import { expect, it, vi } from "vitest";
import { definition as aws } from "../../../stacks/providers/aws/index.ts";
import { definition as gcp } from "../../../stacks/providers/gcp/index.ts";
import { VmPlacement } from "../../../stacks/providers/fleet/vm-placement.ts";
import { sourceOf } from "../../../stacks/providers/fleet/source.ts";
import { scratchFolder } from "../../support/project.ts";
import { Component, reveal, runWithMocks, type Mocks } from "../../support/pulumi-mocks.ts";
import { needs } from "./samples.ts";

vi.stubEnv("DROIDKILN_HOME", scratchFolder());

const cloud: Mocks = {
  outputs: ({ name }) => ({ publicIp: `192.0.2.${name.at(-1)}`, stdout: "null" }),
  functions: {
    "aws:ec2/getInstanceType:getInstanceType": () => ({
      supportedArchitectures: ["x86_64"],
      supportedCpuFeatures: ["nested-virtualization"],
      defaultVcpus: 8,
      memorySize: 32768,
    }),
  },
};

const google: Mocks = {
  outputs: ({ name }) => ({
    ...{ selfLink: `link/${name}`, bootDisk: { source: `disks/${name}` }, stdout: "null" },
    networkInterfaces: [{ accessConfigs: [{ natIp: `192.0.2.${name.at(-1)}` }] }],
  }),
  functions: {
    "gcp:organizations/getClientConfig:getClientConfig": () => ({ zone: "us-east1-b" }),
    "gcp:compute/getMachineTypes:getMachineTypes": () => ({
      machineTypes: [{ guestCpus: 8, memoryMb: 32768, architecture: "X86_64" }],
    }),
    "gcp:compute/getInstanceGuestAttributes:getInstanceGuestAttributes": ({ name }) => ({
      queryValues: [{ namespace: "hostkeys", key: "ssh-ed25519", value: `OF${name.at(-1)}` }],
    }),
  },
};

const place = (args: object, definition = aws, name = "ci") =>
  runWithMocks(definition === aws ? cloud : google, () => {
    const settings = { options: {} };
    const image = Object.assign(new Component("test:index:Image", "image"), {
      location: pulumi.output("ami-1"),
      vm: Promise.resolve({ provider: definition.create(settings), settings, needs }),
    });
    const secrets = { deviceKeys: pulumi.secret("THE KEYS"), sshPublicKey: "ssh-ed25519 JOB" };
    const plan = { name, image, count: 4, batch: 1, drainTimeoutMs: 1000, secrets };
    return new VmPlacement(args).place(plan as never, new Component("test:index:Fleet", "ci"));
  });

it("sizes VMs for their devices, and has jobs come through SSH alone", async () => {
  const { value, inputsOf } = await place({ devicesPerVm: 2 });
  const instance = { ami: "ami-1", instanceType: "m8i.2xlarge" };
  expect(inputsOf("Instance")).toMatchObject([instance, instance]);
  expect(inputsOf("SecurityGroup")).toMatchObject([{ ingress: [{ toPort: 22 }] }]);
  expect(value.map(({ name, ssh, port }) => `${name} ${ssh?.host} ${port}`)).toEqual([
    ...["ci-1 192.0.2.1 6443", "ci-2 192.0.2.1 6444"],
    ...["ci-3 192.0.2.2 6443", "ci-4 192.0.2.2 6444"],
  ]);
  for (const { userData } of inputsOf("Instance"))
    expect(reveal(userData)).not.toContain("THE KEYS");
});

it("does so on gcp, with one pair of rules, each VM's own host key, and names that fit", async () => {
  const fleet = "a-fleet-whose-name-is-as-long-as-it-gets";
  const { value, inputsOf, resources } = await place({ devicesPerVm: 2 }, gcp, fleet);
  const [{ tags }] = inputsOf("Instance");
  const instance = {
    ...{ machineType: "n2-standard-8", bootDisk: { initializeParams: { image: "ami-1" } }, tags },
    advancedMachineFeatures: { enableNestedVirtualization: true },
  };
  expect(inputsOf("Instance")).toMatchObject([instance, instance]);
  expect(inputsOf("Firewall").sort((a, b) => a.priority - b.priority)).toMatchObject([
    { targetTags: tags, allows: [{ ports: ["22"] }] },
    { targetTags: tags, denies: [{ protocol: "all" }] },
  ]);
  expect(value.map(({ ssh, port }) => `${ssh?.host} ${ssh?.hostKey} ${port}`)).toEqual([
    ...["192.0.2.1 ssh-ed25519 OF1 6443", "192.0.2.1 ssh-ed25519 OF1 6444"],
    ...["192.0.2.2 ssh-ed25519 OF2 6443", "192.0.2.2 ssh-ed25519 OF2 6444"],
  ]);
  // A builder's deadline would delete a fleet's VM.
  expect(JSON.stringify(inputsOf("Instance"))).not.toMatch(/THE KEYS|maxRunDuration/);
  // Compute Engine takes 63 characters, of which Pulumi's suffix needs 8.
  for (const { name } of resources.filter(({ type }) => type.startsWith("gcp:")))
    expect(name).toMatch(/^[a-z][a-z\d-]{0,54}$/);
});

it.each([
  [{}, /size of its devices/],
  [{ spec: { name: "a", system: "android-x86-9" } }, /must know its provider/],
])("refuses an image's reference with only %j", (choice, message) =>
  expect(sourceOf(choice)).rejects.toThrow(message),
);
