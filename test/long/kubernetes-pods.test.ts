// A fleet's pods for real: the stand-in's OCI image on a kubelet in a QEMU guest. One story, in order.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFailed } from "vitest";
import { openFleet } from "../../runtime/client/fleet.ts";
import { DeviceFleet } from "../../stacks/fleet/device-fleet.ts";
import { KubernetesPlacement } from "../../stacks/kubernetes/index.ts";
import { NAMESPACE, PODS, startCluster, type Cluster } from "./kubernetes/cluster.ts";
import { buildImages, IMAGE } from "./kubernetes/images.ts";
import { canRunNode } from "./kubernetes/node-disk.ts";
import { NODE, startNode } from "./kubernetes/node.ts";

const NODE_PORTS = [31000, 31001];
const patience = { timeout: 900_000, interval: 1000 };
const LEASE = { ttlMs: 600_000, timeoutMs: 900_000 };

/** With no device plugin, the stand-in's emulator is told to take /dev/null for KVM. */
function withoutKvm(pod) {
  pod.containers[0].env.push({ name: "ANDROID_EMULATOR_KVM_DEVICE", value: "/dev/null" });
  return pod;
}

const program =
  (count: number, args: object = { transform: withoutKvm }) =>
  async () => {
    const placement = new KubernetesPlacement({
      ...{ namespace: NAMESPACE, memory: "2G", cores: 1, ...args },
      nodePorts: { host: "127.0.0.1", first: NODE_PORTS[0] },
    });
    const fleet = new DeviceFleet("ci", { image: IMAGE, count, placement, bootTimeout: "20m" });
    return { connection: fleet.connection };
  };

describe.skipIf(!canRunNode())("real pods (needs root for dockerd, Go and micromamba)", () => {
  let cluster: Cluster;
  let node: Awaited<ReturnType<typeof startNode>>;
  let pulumi: Awaited<ReturnType<Cluster["newStack"]>>;
  let connection: string;
  const pods = async () => (await cluster.api(PODS)).items;
  const ids = async () => (await pods()).map(({ metadata }) => metadata.uid);
  const states = async () => (await pods()).flatMap(({ status }) => status.containerStatuses);
  const logOf = (pod: string) => cluster.api(`${PODS}/${pod}/log`);
  const READY = { ready: true, restartCount: 0 };

  beforeAll(async () => {
    const images = await buildImages();
    cluster = await startCluster();
    node = await startNode(cluster, { images, nodePorts: NODE_PORTS });
    const capacity = { "devices.kubevirt.io/kvm": "2" };
    await cluster.api(`${NODE}/status`, "PATCH", { status: { capacity } });
    cluster.startScheduler();
    pulumi = await cluster.newStack();
  });
  beforeEach(() =>
    onTestFailed(async () => {
      console.log(node.lastLines());
      for (const { metadata, status } of await pods())
        console.log(JSON.stringify(status), await logOf(metadata.name).catch(String));
    }),
  );
  afterAll(async () => {
    await node?.close();
    await cluster?.close();
  });

  it("says why a pod without /dev/kvm does not start, before its probe gives up", async () => {
    await expect(pulumi.up(program(1, {}))).rejects.toThrow(
      /does not start: The emulator cannot use KVM[^]*hint: kvmResource .* kvmGroup/,
    );
    expect(await states()).toMatchObject([{ started: false, restartCount: 0 }]);
  });

  it("passes its probes with no privilege and a read-only root", async () => {
    ({ connection } = await pulumi.up(program(1)));
    expect(await states()).toMatchObject([{ started: true }]);
    await expect.poll(states, patience).toMatchObject([READY]);

    const [{ metadata }] = await pods();
    const files = ["/proc/1/status", "/proc/1/mounts"];
    const inside = await cluster.kubectl("exec", metadata.name, "--", "cat", ...files);
    for (const line of [/^Uid:\t6080/m, /^CapBnd:\t0+$/m, /^NoNewPrivs:\t1/m, /^Seccomp:\t2/m])
      expect(inside).toMatch(line);
    expect(inside).toMatch(/^overlay \/ overlay ro,/m);
  });

  it("is leased through its node port, and is clean for the next holder", async () => {
    const fleet = await openFleet(connection);
    const list = { command: "ls /data/local/tmp" };
    const first = await fleet.acquire(LEASE);
    await first.shell({ command: "touch /data/local/tmp/left-behind" });
    expect((await first.shell(list)).stdout).toContain("left-behind");
    await first.release();

    const second = await fleet.acquire(LEASE);
    expect((await second.shell(list)).stdout).not.toContain("left-behind");
    await second.release();
  });

  // No lease is held meanwhile: under TCG, a pod that starts can starve the other until it counts as stalled.
  it("adds a pod and leaves the first alone", async () => {
    const before = await ids();
    ({ connection } = await pulumi.up(program(2)));
    await expect.poll(states, patience).toMatchObject([READY, READY]);
    expect((await ids()).slice(0, 1)).toEqual(before);
    const events = (await cluster.api(`/api/v1/namespaces/${NAMESPACE}/events`)).items;
    expect(JSON.stringify(events)).not.toMatch(/Liveness probe failed: HTTP probe/);
  });

  it("lets a deleted pod finish its lease, and then replaces it", async () => {
    const fleet = await openFleet(connection);
    const device = await fleet.acquire(LEASE);
    const pod = `${PODS}/${device.name}`;
    const { metadata } = await cluster.api(pod, "DELETE", {});
    // The kubelet sends no SIGTERM until this hook ends.
    const processes = () =>
      cluster.kubectl("exec", device.name, "--", "sh", "-c", "cat /proc/[0-9]*/cmdline; true");
    await expect.poll(processes, patience).toContain("drain");
    await sleep(60_000);
    const { stdout } = await device.shell({ command: "getprop ro.build.version.release" });
    expect(stdout).toBe("15\n");
    await device.release();

    await expect.poll(ids, patience).not.toContain(metadata.uid);
    const both = [await fleet.acquire(LEASE), await fleet.acquire(LEASE)];
    expect(both.map(({ name }) => name)).toContain(device.name);
    for (const each of both) await each.release();
  });

  it("has no pod left when a destroy ends", async () => {
    await pulumi.stack.destroy();
    expect(await pods()).toEqual([]);
  });
});
