// Fleets that do not fit, before a real API server, scheduler and quota controller. The nodes are only
// objects, and the test speaks for their kubelets and for an autoscaler.
import { setTimeout as sleep } from "node:timers/promises";
import { Provider } from "@pulumi/kubernetes/provider.js";
import { secret } from "@pulumi/pulumi";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { DeviceFleet } from "../../stacks/fleet/device-fleet.ts";
import { KubernetesPlacement, type KubernetesArgs } from "../../stacks/kubernetes/index.ts";
import { NAMESPACE, PODS, startCluster, type Cluster } from "./kubernetes/cluster.ts";
import { hasKubernetesPrograms } from "./kubernetes/programs.ts";
import { reportPods } from "./kubernetes/reporter.ts";

const KVM = "devices.kubevirt.io/kvm";
const patience = { timeout: 120_000, interval: 250 };
let cluster: Cluster;
let pulumi: Awaited<ReturnType<Cluster["newStack"]>>;
let endReports: () => Promise<void>;

const pods = async () => (await cluster.api(PODS)).items;
const make = (kind: string, body: object) =>
  cluster.api(`/api/v1/namespaces/${NAMESPACE}/${kind}`, "POST", body);
const words = (line: string) => cluster.kubectl(...line.split(" "));

async function addNode(name: string, offers: object) {
  const labels = { "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64" };
  const capacity = {
    cpu: "64",
    memory: "256Gi",
    "ephemeral-storage": "1Ti",
    pods: "99",
    ...offers,
  };
  await cluster.api("/api/v1/nodes", "POST", { metadata: { name, labels }, status: { capacity } });
  await cluster.api(`/api/v1/nodes/${name}`, "PATCH", { spec: { taints: null } });
}

async function addQuota(spec: object) {
  await make("resourcequotas", { metadata: { name: "team" }, spec });
  await expect
    .poll(() => words("get quota team -o jsonpath={.status.used}"), patience)
    .toMatch("0");
}

/** The member's provider has a kubeconfig of its own, and chooses the namespace. */
const program =
  (count: number, args: KubernetesArgs = {}, user = "admin") =>
  async () => {
    const kubeconfig = secret(JSON.stringify(cluster.kubeconfigFor("127.0.0.1", "member")));
    const isMember = user === "member";
    const providers = isMember ? [new Provider("own", { kubeconfig, namespace: NAMESPACE })] : [];
    const placement = new KubernetesPlacement({
      ...{ namespace: isMember ? undefined : NAMESPACE, memory: "4G", scheduleTimeout: "5s" },
      ...args,
    });
    new DeviceFleet("ci", { image: "registry.example/shop:one", count, placement }, { providers });
  };

describe.skipIf(!hasKubernetesPrograms())(
  "capacity on Kubernetes (needs Go and micromamba)",
  () => {
    beforeAll(async () => {
      cluster = await startCluster();
      cluster.startScheduler();
      endReports = reportPods(cluster, { scheduled: true });
      const grants = {
        write: "--verb=* --resource=statefulsets,secrets,services,networkpolicies",
        read: "--verb=get,list,watch --resource=pods,events",
      };
      for (const [role, rights] of Object.entries(grants)) {
        await words(`create role ${role} ${rights}`);
        await words(`create rolebinding ${role} --role=${role} --user=member`);
      }
    });
    beforeEach(async () => void (pulumi = await cluster.newStack()));
    afterEach(async () => {
      await pulumi.stack.destroy();
      await words("delete nodes,resourcequotas,limitranges --all");
    });
    afterAll(async () => {
      await endReports();
      await cluster.close();
    });

    it("names the resource that the nodes do offer, and makes no pod", async () => {
      await addNode("one", { "squat.ai/kvm": "4" });
      await expect(pulumi.up(program(2))).rejects.toThrow(
        `No node offers ${KVM}. The nodes have squat.ai/kvm.`,
      );
      expect(await words("get statefulsets -o name")).toBe("");
    });

    it("refuses a count beyond the quota, and counts the fleet's own pods once", async () => {
      await addNode("one", { [KVM]: "9" });
      await addQuota({ hard: { "requests.memory": "20Gi", pods: "10" } });
      await pulumi.up(program(2));
      await expect(pulumi.up(program(4))).rejects.toThrow(
        /room for 3 of 4 devices. They need 24 GiB of requests.memory, and it leaves them 20 GiB.\s+hint: .* count to 3/,
      );
      expect(await pods()).toHaveLength(2);
      await pulumi.up(program(3));
      await pulumi.up(program(3, { cores: 1 }));
      expect(await pods()).toHaveLength(3);
    });

    it("refuses pods that the namespace would not admit, before it ends a running one", async () => {
      await addNode("one", { [KVM]: "9" });
      await pulumi.up(program(1));
      const [{ metadata }] = await pods();
      const limits = [{ type: "Container", default: { cpu: "2" } }];
      await make("limitranges", { metadata: { name: "small" }, spec: { limits } });
      await expect(pulumi.up(program(1, { cores: 4 }))).rejects.toThrow(
        /refuses a device's pod: .*cpu limit[^]*hint: The pods have no CPU limit/,
      );
      expect(await pods()).toMatchObject([{ metadata: { uid: metadata.uid } }]);
    });

    it("tells a user with rights in one namespace that no node has KVM, then that too few have", async () => {
      await addNode("one", {});
      await expect(pulumi.up(program(3, {}, "member"))).rejects.toThrow(
        /3 of 3 devices fit on no node.* Insufficient devices.kubevirt.io\/kvm.\s+hint: .*device plugin/,
      );
      await addNode("two", { [KVM]: "2" });
      await expect(pulumi.up(program(3, {}, "member"))).rejects.toThrow(
        /1 of 3 devices fit on no node[^]*lower the count to 2/,
      );
      await pulumi.up(program(2, {}, "member"));
      expect(await pods()).toHaveLength(2);
      expect(pulumi.storedState()).not.toContain(cluster.tokens.member);
    });

    it("tells that user of a quota that they may not read", async () => {
      await addNode("one", { [KVM]: "9" });
      await addQuota({ hard: { pods: "1" } });
      await expect(pulumi.up(program(2, {}, "member"))).rejects.toThrow(
        /refuses a device's pod: .*exceeded quota: team.*\s+hint: Raise the quota/,
      );
    });

    it("waits for an autoscaler that starts from no node", async () => {
      const outcome = pulumi.up(program(2)).then(() => "finished", String);
      await expect.poll(pods, patience).toHaveLength(2);
      const [{ metadata }] = await pods();
      const involvedObject = {
        kind: "Pod",
        namespace: NAMESPACE,
        name: metadata.name,
        uid: metadata.uid,
      };
      await make("events", {
        metadata: { name: "up" },
        involvedObject,
        reason: "TriggeredScaleUp",
      });
      expect(await Promise.race([outcome, sleep(25_000, "waiting")])).toBe("waiting");
      await addNode("one", { [KVM]: "2" });
      expect(await outcome).toBe("finished");
    });
  },
);
