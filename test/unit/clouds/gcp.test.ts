import { afterEach, describe, expect, it, vi } from "vitest";
import { readHostKey } from "../../../stacks/providers/gcp/host-key.ts";
import { definition } from "../../../stacks/providers/gcp/index.ts";
import { Component, runWithMocks, type Mocks } from "../../support/pulumi-mocks.ts";
import { needs, vmRequest } from "./samples.ts";

const ATTRIBUTES = "gcp:compute/getInstanceGuestAttributes:getInstanceGuestAttributes";
const published = {
  queryValues: [
    { namespace: "hostkeys", key: "ssh-rsa", value: "RSA" },
    { namespace: "hostkeys", key: "ssh-ed25519", value: "PUBLISHED" },
  ],
};
const machineTypes = [
  { name: "n2-standard-2", guestCpus: 2, memoryMb: 8192, architecture: "X86_64" },
  { name: "n2-standard-4", guestCpus: 4, memoryMb: 16384, architecture: "X86_64" },
  { name: "e2-standard-4", guestCpus: 4, memoryMb: 16384, architecture: "" },
  { name: "t2a-standard-4", guestCpus: 4, memoryMb: 16384, architecture: "ARM64" },
];
const cloud: Mocks = {
  outputs: ({ name, inputs }) => ({
    selfLink: `link/${name}`,
    bootDisk: { source: `disks/${name}` },
    networkInterfaces: [
      {
        networkIp: "10.0.0.2",
        accessConfigs: inputs.networkInterfaces?.[0].accessConfigs.map(() => ({
          natIp: "192.0.2.7",
        })),
      },
    ],
  }),
  functions: {
    [ATTRIBUTES]: () => published,
    "gcp:organizations/getClientConfig:getClientConfig": () => ({ zone: "us-east1-b" }),
    "gcp:compute/getMachineTypes:getMachineTypes": ({ zone, filter }) => ({
      machineTypes: machineTypes.filter(
        ({ name }) => zone === "us-east1-b" && filter === `name = "${name}"`,
      ),
    }),
    "gcp:compute/getImages:getImages": ({ filter }) => ({
      images: filter === '(name = "shop-1") (status = "READY")' ? [{ selfLink: "link/1" }] : [],
    }),
  },
};
const gcp = (settings = {}) => definition.create({ options: {}, ...settings });

afterEach(() => vi.useRealTimers());

describe("a GCP builder", () => {
  const builder = () =>
    runWithMocks(cloud, () => gcp().startVm(vmRequest({ lifetimeSeconds: 3600, stopped: true })));

  it("nests, has no identity, and runs until the cloud deletes it with its disk", async () => {
    const [instance] = (await builder()).inputsOf("Instance");
    expect(instance).toMatchObject({
      machineType: "n2-standard-4",
      advancedMachineFeatures: { enableNestedVirtualization: true },
      scheduling: { maxRunDuration: { seconds: 3600 }, instanceTerminationAction: "DELETE" },
      bootDisk: {
        autoDelete: true,
        initializeParams: { image: "debian-cloud/debian-13", size: 32 },
      },
      labels: { droidkiln: "shop-1" },
    });
    expect(instance).not.toHaveProperty("serviceAccount");
    expect(instance).not.toHaveProperty("desiredStatus");
  });

  it("lets in one key on one port, ahead of the network's own rules", async () => {
    const { inputsOf } = await builder();
    expect(inputsOf("Instance")[0].tags).toEqual(["shop-builder"]);
    expect(inputsOf("Instance")[0].metadata).toMatchObject({
      "ssh-keys": "droidkiln-admin:ssh-ed25519 LOGIN",
      "block-project-ssh-keys": "TRUE",
    });
    expect(inputsOf("Firewall").sort((a, b) => a.priority - b.priority)).toMatchObject([
      { targetTags: ["shop-builder"], priority: 100, allows: [{ protocol: "tcp", ports: ["22"] }] },
      { targetTags: ["shop-builder"], denies: [{ protocol: "all" }], sourceRanges: ["0.0.0.0/0"] },
    ]);
  });

  it("is known by the key that it publishes, and is given no private key", async () => {
    const { value, resources } = await builder();
    expect(value).toEqual({
      ...{ source: "disks/shop-builder", host: "192.0.2.7", port: 22, user: "droidkiln-admin" },
      hostKey: "ssh-ed25519 PUBLISHED",
    });
    expect(JSON.stringify(resources)).not.toContain("PRIVATE");
  });
});

it("asks for a host key by project, zone and name, never by link", async () => {
  const link = "https://www.googleapis.com/compute/v1/projects/p/zones/us-east1-b/instances/vm-1";
  let asked;
  const functions = { [ATTRIBUTES]: (query: object) => ((asked = query), published) };
  await runWithMocks({ functions }, () => readHostKey(link, {}));
  expect(asked).toEqual({ project: "p", zone: "us-east1-b", name: "vm-1", queryPath: "hostkeys/" });
});

describe("a host key that is late", () => {
  const readWith = (answer: () => object) =>
    runWithMocks({ functions: { [ATTRIBUTES]: answer } }, async () => {
      vi.useFakeTimers({ toFake: ["setTimeout", "performance"] });
      let settled = false;
      const key = readHostKey("link/vm", {}).catch((error: Error) => error.message);
      void key.then(() => (settled = true));
      while (!settled) await vi.advanceTimersByTimeAsync(1000);
      vi.useRealTimers();
      return key;
    });

  it("is waited for", async () => {
    const answers = [{}, { queryValues: published.queryValues.slice(0, 1) }, published];
    expect((await readWith(() => answers.shift()!)).value).toBe("ssh-ed25519 PUBLISHED");
  });

  it("is given up after five minutes, within the API's rate", async () => {
    const { value, calls } = await readWith(() => ({}));
    expect(value).toMatch(/link\/vm could not be read[^]*HOST_KEY_UNAVAILABLE/);
    expect(calls.length).toBeGreaterThan(30);
    expect(calls.length).toBeLessThan(50);
  });
});

it("declares a VM's rules again in each run of a program", async () => {
  const provider = gcp();
  const run = () => runWithMocks(cloud, () => provider.startVm(vmRequest()));
  await run();
  expect((await run()).inputsOf("Firewall")).toHaveLength(2);
});

it("gives a group one firewall, and its private VMs no deadline", async () => {
  const options = { address: "private", subnet: "ci", allowFrom: "10.0.0.0/8, 192.0.2.0/24" };
  const { value, inputsOf } = await runWithMocks(cloud, () => {
    const provider = gcp({ options });
    const request = { group: "ci", image: "link/1" };
    const parent = new Component("test:index:Fleet", "ci");
    return ["ci-1", "ci-2"].map(
      (name) => provider.startVm(vmRequest({ ...request, name }), { parent }).host,
    );
  });
  expect(value).toEqual(["10.0.0.2", "10.0.0.2"]);
  expect(inputsOf("Firewall")).toHaveLength(2);
  expect(inputsOf("Firewall").find((rule) => rule.allows)).toMatchObject({
    sourceRanges: ["10.0.0.0/8", "192.0.2.0/24"],
    allows: [{ ports: ["22"] }],
  });
  const [instance] = inputsOf("Instance");
  expect(instance.bootDisk.initializeParams.image).toBe("link/1");
  expect(instance.networkInterfaces).toMatchObject([{ subnetwork: "ci", accessConfigs: [] }]);
  expect(instance).not.toHaveProperty("scheduling");
});

it("puts an image in its family when it is published, and not before", async () => {
  const request = { name: "shop-candidate", source: "disks/1", labels: {} };
  const captured = await runWithMocks(cloud, () => gcp().capture(request));
  expect(captured.inputsOf("Snapshot")).toMatchObject([{ sourceDisk: "disks/1" }]);
  expect(captured.inputsOf("Image")).toEqual([
    { name: "shop-candidate", sourceSnapshot: "link/droidkiln", labels: {} },
  ]);
  const { value, inputsOf } = await runWithMocks(cloud, () =>
    gcp().publish({ name: "shop-1", candidate: captured.value, family: "shop", labels: {} }),
  );
  expect(inputsOf("Image")).toMatchObject([{ sourceImage: "link/shop-candidate", family: "shop" }]);
  expect(value).toBe("link/shop-1");
});

it("finds an image by its name", async () => {
  const find = () => Promise.all(["shop-1", "shop-2"].map((name) => gcp().findImage(name)));
  expect((await runWithMocks(cloud, find)).value).toEqual(["link/1", undefined]);
});

describe("a preview", () => {
  const check = (machineType?: string, changes = {}) =>
    runWithMocks({ ...cloud, preview: true }, () =>
      gcp({ machineType }).check({ ...needs, ...changes }),
    );

  it.each([
    ["e2-standard-4", "MACHINE_CANNOT_NEST"],
    ["n2d-standard-4", "MACHINE_CANNOT_NEST"],
    ["c4a-standard-4", "MACHINE_CANNOT_NEST"],
    ["m1-ultramem-40", "MACHINE_CANNOT_NEST"],
    ["e2-custom-4-16384", "MACHINE_CANNOT_NEST"],
    ["n2-standard-2", "MACHINE_TOO_SMALL"],
    ["n2-custom-4-4096", "MACHINE_TOO_SMALL"],
    ["n2-standard-5", "MACHINE_UNKNOWN"],
  ])("refuses %s", (type, code) => expect(check(type)).rejects.toMatchObject({ code }));

  it.each([undefined, "n2-standard-4", "custom-4-8192"])("takes %s", (type) =>
    expect(check(type)).resolves.toBeDefined(),
  );

  it("takes any x86-64 type for a spec without acceleration", async () => {
    await check("e2-standard-4", { kvm: false });
    await expect(check("t2a-standard-4", { kvm: false })).rejects.toThrow("not x86-64");
  });

  it("refuses what no default type holds", () =>
    expect(check(undefined, { cores: 500 })).rejects.toThrow("No default machine type"));
});

it.each([
  { allowFrom: "10.0.0.1" },
  { allowFrom: "10.0.0.0/33" },
  { allowFrom: "::/0" },
  { allowFrom: "" },
  { address: "internal" },
])("refuses the option %j", (options) => {
  expect(() => gcp({ options })).toThrow(expect.objectContaining({ code: "CONFIG_INVALID" }));
});
