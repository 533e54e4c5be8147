import * as pulumi from "@pulumi/pulumi";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { KubernetesPlacement, type KubernetesArgs } from "../../../stacks/kubernetes/index.ts";
import { placementFromConfig } from "../../../stacks/fleet/placement-config.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";
import { Component, reveal, runWithMocks } from "../../support/pulumi-mocks.ts";

beforeEach(() => {
  vi.stubEnv("PATH", writeFiles(scratchFolder(), { kubectl: "" }));
  return () => vi.unstubAllEnvs();
});

async function place(args: KubernetesArgs = {}, changes: () => object = () => ({}), id = "1") {
  const outputs = ({ inputs }) => ({ metadata: { namespace: "default", ...inputs.metadata } });
  const result = await runWithMocks({ outputs }, () => {
    const secrets = { deviceKeys: pulumi.secret("THE KEYS"), id: pulumi.secret(id) };
    const plan = { name: "ci", image: "registry.example/shop:1", count: 2, batch: 1, secrets };
    return new KubernetesPlacement({ memory: "4G", ...args }).place(
      { ...plan, drainTimeoutMs: 60_000, ...changes() } as never,
      new Component("test:index:Fleet", "ci"),
    );
  });
  const [set] = result.inputsOf("StatefulSet");
  const pod = set.spec.template.spec;
  const policy = result.inputsOf("NetworkPolicy")[0].spec;
  return { ...result, set, pod, container: pod.containers[0], policy };
}

const builtImage = (fields: object) => () => ({
  image: Object.assign(new Component("test:index:Image", "image"), {
    machine: { engine: "emulator", memoryMib: 6144, cores: 4, diskMib: 8192, flags: [] },
    pushed: pulumi.output("registry.example/built:1"),
    imageId: pulumi.output("shop-0123456789ab"),
    ...fields,
  }),
});

it("gives each pod a name that leads to it, ready or not", async () => {
  const { value, set, inputsOf } = await place({ namespace: "phones" });
  const { name } = set.metadata;
  expect(value).toEqual(
    [0, 1].map((n) => ({
      name: `${name}-${n}`,
      host: `${name}-${n}.${name}.phones.svc`,
      port: 6443,
    })),
  );
  expect(inputsOf("Service")).toMatchObject([
    { metadata: { name }, spec: { clusterIP: "None", publishNotReadyAddresses: true } },
  ]);
});

it("keeps two fleets of one name apart", async () => {
  const [one, other] = [await place(), await place({}, undefined, "2")];
  expect(one.set.metadata.name).not.toBe(other.set.metadata.name);
  expect(one.set.spec.selector).not.toEqual(other.set.spec.selector);
});

it("has the keys in the Secret, and nowhere else", async () => {
  const { inputsOf, resources } = await place();
  expect(reveal(inputsOf("Secret")[0].stringData)).toEqual({ "keys.json": "THE KEYS" });
  const others = resources.filter(({ type }) => !type.endsWith(":Secret"));
  expect(JSON.stringify(others)).not.toContain("THE KEYS");
});

it("leaves the pods' template alone when the count changes", async () => {
  const [small, large] = [await place(), await place({}, () => ({ count: 50, batch: 5 }))];
  expect(large.set.spec.template).toEqual(small.set.spec.template);
  expect(large.set.spec.updateStrategy.rollingUpdate).toEqual({ maxUnavailable: 5 });
});

it("replaces the pods when a new image gets the tag of the old, and pulls it", async () => {
  const built = (id: string, tag: string) =>
    place(
      {},
      builtImage({ imageId: pulumi.output(id), pushed: pulumi.output(`r.example/a:${tag}`) }),
    );
  const [old, next] = [await built("a-0123456789ab", "v1"), await built("a-ba9876543210", "v1")];
  expect(next.set.spec.template).not.toEqual(old.set.spec.template);
  expect(next.container.imagePullPolicy).toBe("Always");
  const { container } = await built("a-0123456789ab", "0123456789ab");
  expect(container.imagePullPolicy).toBe("IfNotPresent");
});

describe("a pod", () => {
  it("has no privilege and no identity", async () => {
    const { pod, container } = await place({ kvmGroup: 993 });
    expect(pod.automountServiceAccountToken).toBe(false);
    expect(pod.securityContext).toMatchObject({
      ...{ runAsNonRoot: true, runAsUser: 6080, supplementalGroups: [993] },
      seccompProfile: { type: "RuntimeDefault" },
    });
    expect(container.securityContext).toEqual({
      ...{ allowPrivilegeEscalation: false, readOnlyRootFilesystem: true },
      capabilities: { drop: ["ALL"] },
    });
  });

  it.each([
    [undefined, ["devices.kubevirt.io/kvm"]],
    ["squat.ai/kvm", ["squat.ai/kvm"]],
    [false as const, []],
  ])("asks for KVM as %s", async (kvmResource, names) => {
    const { limits } = (await place({ kvmResource })).container.resources;
    expect(Object.keys(limits).filter((name) => name.includes("/"))).toEqual(names);
  });

  it("is sized by the image's spec", async () => {
    const { container } = await place({ memory: undefined }, builtImage({}));
    expect(container.image).toBe("registry.example/built:1");
    expect(container.resources).toMatchObject({
      requests: { cpu: "4", memory: "8192Mi" },
      limits: { memory: "8192Mi" },
    });
  });

  it("has time to boot, and to finish a lease before it stops", async () => {
    const { pod, container } = await place({}, () => ({ bootTimeoutMs: 1_800_000 }));
    const { periodSeconds, failureThreshold } = container.startupProbe;
    expect(periodSeconds * failureThreshold).toBeGreaterThan(1800);
    expect(container.lifecycle.preStop.exec.command.slice(2)).toEqual([
      "drain",
      "--timeout",
      "60s",
    ]);
    expect(pod.terminationGracePeriodSeconds).toBe(160);
  });

  it("takes the user's last word", async () => {
    const { pod } = await place({ transform: (spec) => ({ ...spec, priorityClassName: "ci" }) });
    expect(pod.priorityClassName).toBe("ci");
  });
});

describe("the NetworkPolicy", () => {
  it("opens the TLS port alone, and to no device", async () => {
    const { policy, set } = await place();
    expect(policy.podSelector.matchLabels).toEqual(set.spec.template.metadata.labels);
    const notADevice = { key: "app.kubernetes.io/name", operator: "NotIn", values: ["droidkiln"] };
    expect(policy.ingress).toEqual([
      {
        ports: [{ protocol: "TCP", port: 6443 }],
        from: [{ podSelector: { matchExpressions: [notADevice] } }],
      },
    ]);
  });

  it("admits nobody for an empty list of clients", async () => {
    expect((await place({ clients: [] })).policy.ingress).toEqual([]);
  });

  it("keeps apps from private and link-local addresses, but for those that are named", async () => {
    const backend = { to: [{ ipBlock: { cidr: "10.1.0.0/16" } }] };
    const { egress } = (await place({ egress: [backend] })).policy;
    expect(egress[1].to[0].ipBlock.except).toEqual(
      expect.arrayContaining(["10.0.0.0/8", "169.254.0.0/16"]),
    );
    expect(egress.at(-1)).toEqual(backend);
  });
});

it("gives each device a node port", async () => {
  const { value, inputsOf } = await place({ nodePorts: { host: "nodes.example", first: 31000 } });
  expect(value).toMatchObject([31000, 31001].map((port) => ({ host: "nodes.example", port })));
  const service = inputsOf("Service").find(({ spec }) => spec.ports[0].nodePort === 31001);
  expect(service.spec.selector).toEqual({ "statefulset.kubernetes.io/pod-name": value[1].name });
});

it.each([
  [{ kvmResorce: "a/b" }, /unknown.*kvmResource/],
  [{ kvmResource: "kvm" }, /kvmResource must be/],
  [{ kvmResource: true }, /kvmResource must be/],
  [{ kvmGroup: "kvm" }, /kvmGroup must be/],
  [{ memory: "4Gi!" }, /memory must be/],
  [{ memory: undefined }, /memory is needed/],
  [{ scheduleTimeout: 60 }, /scheduleTimeout must be/],
  [{ scheduleTimeout: "soon" }, /not a duration/],
  [{ clients: {} }, /clients must be/],
  [{ nodePorts: { first: 31000 } }, /nodePorts must be/],
])("refuses %j", (args, message) => expect(place(args as never)).rejects.toThrow(message));

it("refuses an image that is in no registry", () =>
  expect(place({}, builtImage({ pushed: undefined }))).rejects.toThrow("in a registry"));

it("is chosen by stack config, through the package's own entry point", async () => {
  const { inputsOf } = await runWithMocks({}, () => {
    const settings = JSON.stringify({ namespace: "phones", memory: "4G" });
    pulumi.runtime.setAllConfig({ "droidkiln:fleetKubernetes": settings });
    const secrets = { deviceKeys: pulumi.secret("THE KEYS"), id: pulumi.secret("1") };
    const plan = { name: "ci", image: "shop", count: 1, batch: 1, drainTimeoutMs: 1000, secrets };
    return placementFromConfig()!.place(plan as never, new Component("test:index:Fleet", "ci"));
  });
  expect(inputsOf("StatefulSet")).toMatchObject([{ metadata: { namespace: "phones" } }]);
});
