// A fleet's pod for real: the stand-in's OCI image on a kubelet in a QEMU guest. One story, in order.
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, onTestFailed } from "vitest";
import { openFleet } from "../../runtime/client/fleet.ts";
import { DeviceFleet } from "../../stacks/fleet/device-fleet.ts";
import { KubernetesPlacement } from "../../stacks/kubernetes/index.ts";
import { BASE, startDocker } from "../support/docker.ts";
import { inlineStack } from "../support/inline-stack.ts";
import { droidkilnJson, scratchFolder, writeFiles } from "../support/project.ts";
import { NAMESPACE, PODS, startCluster, type Cluster } from "./kubernetes/cluster.ts";
import { buildNodeDisk, canRunNode } from "./kubernetes/node-disk.ts";
import { NODE, PAUSE_IMAGE, startNode } from "./kubernetes/node.ts";
import { pluginFolder } from "./kubernetes/programs.ts";

const IMAGE = "registry.example/phone:1";
const NODE_PORT = 31000;
const patience = { timeout: 900_000, interval: 1000 };

/** Returns an archive of the device's image and a pause image. */
async function buildImages() {
  const engine = await startDocker();
  try {
    const system = "system-images;android-35;google_apis;x86_64";
    const device = { width: 360, height: 640, density: 160 };
    const cwd = writeFiles(scratchFolder(), { "phone.yaml": { name: "phone", system, device } });
    const flags = [`--base=${BASE}`, "--boot-timeout=5m", "--accept-license=android-sdk-license"];
    const { location } = await droidkilnJson(["build", "phone.yaml", ...flags], {
      cwd,
      env: engine.env,
    });
    await engine.docker("tag", location, IMAGE);
    const { busybox } = await buildNodeDisk();
    await engine.root("tar", "-cf", join(cwd, "pause.tar"), "-C", join(busybox, ".."), "busybox");
    const entry = '--change=ENTRYPOINT ["/busybox", "sleep", "inf"]';
    await engine.docker("import", entry, join(cwd, "pause.tar"), PAUSE_IMAGE);
    await engine.docker("save", `--output=${join(cwd, "images.tar")}`, IMAGE, PAUSE_IMAGE);
    return join(cwd, "images.tar");
  } finally {
    await engine.close();
  }
}

/** With no device plugin, the stand-in's emulator is told to take /dev/null for KVM. */
function withoutKvm(pod) {
  pod.containers[0].env.push({ name: "ANDROID_EMULATOR_KVM_DEVICE", value: "/dev/null" });
  return pod;
}

const program = (count: number) => async () => {
  const placement = new KubernetesPlacement({
    ...{ namespace: NAMESPACE, memory: "1G", cores: 1, transform: withoutKvm },
    nodePorts: { host: "127.0.0.1", first: NODE_PORT },
  });
  const fleet = new DeviceFleet("ci", { image: IMAGE, count, placement, bootTimeout: "20m" });
  return { connection: fleet.connection };
};

describe.skipIf(!canRunNode())("a real pod (needs root for dockerd, Go and micromamba)", () => {
  let cluster: Cluster;
  let node: Awaited<ReturnType<typeof startNode>>;
  let pulumi: Awaited<ReturnType<typeof inlineStack>>;
  let connection: string;
  const pods = async () => (await cluster.api(PODS)).items;

  beforeAll(async () => {
    const images = await buildImages();
    cluster = await startCluster();
    node = await startNode(cluster, { images, nodePort: NODE_PORT });
    cluster.startScheduler();
    const capacity = { "devices.kubevirt.io/kvm": "1" };
    await cluster.api(`${NODE}/status`, "PATCH", { status: { capacity } });
    const PATH = [pluginFolder, process.env.PATH].join(delimiter);
    pulumi = await inlineStack({ KUBECONFIG: cluster.kubeconfig, PATH });
  });
  afterAll(async () => {
    await node?.close();
    await cluster?.close();
  });

  it("passes its probes with no privilege and a read-only root", async () => {
    onTestFailed(async () =>
      console.log(node.lastLines(), JSON.stringify((await pods())[0]?.status)),
    );
    ({ connection } = await pulumi.up(program(1)));
    const [{ status }] = await pods();
    expect(status.containerStatuses).toMatchObject([{ ready: true, restartCount: 0 }]);
  });

  it("is leased through its node port, and outlives its deletion until the lease ends", async () => {
    const fleet = await openFleet(connection);
    const device = await fleet.acquire({ ttlMs: 600_000 });
    const release = async () =>
      (await device.shell({ command: "getprop ro.build.version.release" })).stdout;
    expect(await release()).toBe("15\n");

    const [{ metadata }] = await pods();
    await cluster.api(`${PODS}/${metadata.name}`, "DELETE", {});
    await sleep(90_000);
    expect(await release()).toBe("15\n");
    await device.release();
    await expect.poll(async () => (await pods())[0]?.metadata.uid, patience).not.toBe(metadata.uid);
  });
});
