// A fleet through Pulumi's real Kubernetes provider, on a real API server and StatefulSet controller
// that enforce the `restricted` level. No pod runs: the test reports their state, as a kubelet would.
// The tests tell one story, in order.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { DeviceFleet } from "../../stacks/fleet/device-fleet.ts";
import * as commands from "../../stacks/kubernetes/cluster-commands.ts";
import { KubernetesPlacement, type KubernetesArgs } from "../../stacks/kubernetes/index.ts";
import { NAMESPACE, PODS, startCluster, type Cluster } from "./kubernetes/cluster.ts";
import { hasKubernetesPrograms } from "./kubernetes/programs.ts";
import { reportPods } from "./kubernetes/reporter.ts";

const patience = { timeout: 120_000, interval: 250 };
let cluster: Cluster;
let pulumi: Awaited<ReturnType<Cluster["newStack"]>>;
let endReports: () => Promise<void>;

const list = async (path: string) => (await cluster.api(path)).items;
const inNamespace = (group: string, kind: string) =>
  list(`${group}/namespaces/${NAMESPACE}/${kind}`);
const tags = async () => (await list(PODS)).map(({ spec }) => spec.containers[0].image.slice(-3));
const ids = async () => (await list(PODS)).map(({ metadata }) => metadata.uid);

const program =
  (tag: string, count: number, args: KubernetesArgs = {}) =>
  async () => {
    const placement = new KubernetesPlacement({
      ...{ namespace: NAMESPACE, memory: "4G", kvmResource: "squat.ai/kvm", kvmGroup: 993 },
      ...args,
    });
    const image = `registry.example/shop:${tag}`;
    return { connection: new DeviceFleet("ci", { image, count, placement }).connection };
  };

describe.skipIf(!hasKubernetesPrograms())("a fleet on Kubernetes (needs Go and micromamba)", () => {
  beforeAll(async () => {
    cluster = await startCluster();
    pulumi = await cluster.newStack();
    endReports = reportPods(cluster);
  });
  afterAll(async () => {
    await endReports();
    await cluster.close();
  });

  it("makes nothing in a preview", async () => {
    await pulumi.stack.preview({ program: program("one", 3) });
    expect(await inNamespace("/apis/apps/v1", "statefulsets")).toEqual([]);
  });

  it("has its pods admitted where a privileged one is refused", async () => {
    const { connection } = await pulumi.up(program("one", 3));
    const pods = await list(PODS);
    const { devices, key } = JSON.parse(connection);
    expect(devices.map(({ host }) => host)).toEqual(
      pods.map(({ spec }) => `${spec.hostname}.${spec.subdomain}.${NAMESPACE}.svc`),
    );
    expect(pods).toHaveLength(3);
    expect(pods[0].spec.containers[0].resources.requests["squat.ai/kvm"]).toBe("1");
    expect(await inNamespace("/apis/networking.k8s.io/v1", "networkpolicies")).toHaveLength(1);

    const [secret] = await inNamespace("/api/v1", "secrets");
    expect(JSON.parse(atob(secret.data["keys.json"])).leaseKey).toBe(key);
    expect(JSON.stringify([pods, secret.metadata])).not.toContain(key);
    const { spec } = pods[0];
    spec.containers[0].securityContext = {
      privileged: false,
      capabilities: { add: ["SYS_ADMIN"] },
    };
    await expect(cluster.api(PODS, "POST", { metadata: { name: "other" }, spec })).rejects.toThrow(
      /violates PodSecurity .*restricted/,
    );
  });

  it("changes nothing in a second up", async () => {
    expect(Object.keys((await pulumi.up(program("one", 3))).changes)).toEqual(["same"]);
  });

  it("leaves the other pods alone when the count changes", async () => {
    const before = await ids();
    await pulumi.up(program("one", 5));
    expect((await ids()).slice(0, 3)).toEqual(before);
    await pulumi.up(program("one", 3));
    await expect.poll(ids, patience).toEqual(before);
  });

  it("stops a new image at its first pod that is never ready, and goes on with the next image", async () => {
    const before = await ids();
    const cancel = new AbortController();
    // The status is then still that of the old image at the first look.
    cluster.controllerManager.kill("SIGSTOP");
    const outcome = pulumi.up(program("bad", 3), cancel.signal).then(() => "finished", String);
    const sets = async () => JSON.stringify(await inNamespace("/apis/apps/v1", "statefulsets"));
    await expect.poll(sets, patience).toContain("shop:bad");
    await sleep(3000);
    cluster.controllerManager.kill("SIGCONT");

    await expect.poll(tags, patience).toEqual(["one", "one", "bad"]);
    await sleep(5000);
    expect((await ids()).slice(0, 2)).toEqual(before.slice(0, 2));
    cancel.abort();
    expect(await outcome).toMatch(/cancel/);

    await pulumi.up(program("two", 3));
    expect(await tags()).toEqual(["two", "two", "two"]);
  });

  it("fails at once for a pod that can never start", async () => {
    await expect(pulumi.up(program("odd", 3))).rejects.toThrow(
      /-2 does not start: Failed to apply default image tag\s+hint: Check the image's name/,
    );
    expect(await tags()).toEqual(["two", "two", "odd"]);
    await pulumi.up(program("two", 3));
  });

  it("does not wait for a device that its holder has suspended", async () => {
    const [{ metadata }] = await list(PODS);
    const report = (status: string) =>
      cluster.api(`${PODS}/${metadata.name}/status`, "PATCH", {
        status: { conditions: [{ type: "Ready", status }] },
      });
    await report("False");
    await pulumi.up(program("two", 4));
    expect(await tags()).toHaveLength(4);
    await report("True");
  });

  it("leaves the wait to the provider where there is no kubectl", async () => {
    const exists = vi.spyOn(commands, "hasKubectl").mockReturnValue(false);
    const { stdout } = await pulumi.stack.up({ program: program("six", 3) });
    expect(stdout).toContain("kubectl is not on PATH");
    expect(await tags()).toEqual(["six", "six", "six"]);
    exists.mockRestore();
    await pulumi.up(program("two", 3));
  });

  it("opens node ports without a restart", async () => {
    const before = await ids();
    await pulumi.up(program("two", 3, { nodePorts: { host: "nodes.example", first: 31000 } }));
    const ports = (await inNamespace("/api/v1", "services")).map(
      ({ spec }) => spec.ports[0].nodePort,
    );
    expect(ports).toEqual([undefined, 31000, 31001, 31002]);
    expect(await ids()).toEqual(before);
  });

  it("leaves nothing after a destroy", async () => {
    await pulumi.stack.destroy();
    for (const kind of ["pods", "secrets", "services"])
      await expect.poll(() => inNamespace("/api/v1", kind), patience).toEqual([]);
  });
});
