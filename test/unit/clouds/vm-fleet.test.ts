// test/long/vm-fleet.test.ts has the order of a rollout, which only a real engine shows.
import * as pulumi from "@pulumi/pulumi";
import { expect, it, vi } from "vitest";
import { definition } from "../../../stacks/providers/aws/index.ts";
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

const place = (args: object) =>
  runWithMocks(cloud, () => {
    const settings = { options: {} };
    const image = Object.assign(new Component("test:index:Image", "image"), {
      location: pulumi.output("ami-1"),
      vm: Promise.resolve({ provider: definition.create(settings), settings, needs }),
    });
    const secrets = { deviceKeys: pulumi.secret("THE KEYS"), sshPublicKey: "ssh-ed25519 JOB" };
    const plan = { name: "ci", image, count: 4, batch: 1, drainTimeoutMs: 1000, secrets };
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

it.each([
  [{}, /size of its devices/],
  [{ spec: { name: "a", system: "android-x86-9" } }, /must know its provider/],
])("refuses an image's reference with only %j", (choice, message) =>
  expect(sourceOf(choice)).rejects.toThrow(message),
);
