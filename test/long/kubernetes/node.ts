// A real node in a QEMU guest: kubelet, containerd and kube-proxy. Nothing enforces NetworkPolicies.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pollUntil } from "../../../runtime/host/deadline.ts";
import { run } from "../../../runtime/host/run.ts";
import { writeFiles } from "../../support/project.ts";
import type { Cluster } from "./cluster.ts";
import { PAUSE_IMAGE } from "./images.ts";
import { buildNodeDisk } from "./node-disk.ts";
import { clusterPrograms } from "./programs.ts";

/** The API server finds a kubelet by its node's name, to read logs. */
const NAME = "localhost";
const KUBELET_PORT = 10250;
export const NODE = `/api/v1/nodes/${NAME}`;
/** This machine's loopback, in QEMU's user network. */
const HOST = "10.0.2.2";
const POD_RANGE = "10.88.0.0/24";

const START = `
export PATH=/usr/sbin:/usr/bin
mount -t cgroup2 none /sys/fs/cgroup
mount --make-rshared /
cp -r /mnt/etc /
hostname ${NAME}
modprobe -a overlay br_netfilter veth nf_conntrack
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
ip route add default via ${HOST}
echo 1 > /proc/sys/net/ipv4/ip_forward
containerd --root /mnt/containerd --log-level warn &
/mnt/kube-proxy --kubeconfig /etc/kubeconfig --cluster-cidr ${POD_RANGE} --conntrack-max-per-core 0 --bind-address 10.0.2.15 &
until [ -S /run/containerd/containerd.sock ]; do sleep 1; done
exec /mnt/kubelet --kubeconfig /etc/kubeconfig --config /etc/kubelet.yaml
`;

const kubelet = {
  ...{ apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration" },
  ...{ resolvConf: "", runtimeRequestTimeout: "10m", cgroupDriver: "cgroupfs" },
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: "AlwaysAllow" },
};

const network = {
  ...{ cniVersion: "1.0.0", name: "pods" },
  plugins: [
    {
      type: "bridge",
      bridge: "cni0",
      isDefaultGateway: true,
      ipam: { type: "host-local", subnet: POD_RANGE },
    },
  ],
};

export interface NodeOptions {
  /** What `docker save` wrote. It must include PAUSE_IMAGE. */
  images: string;
  /** Reached at the same ports of this machine's loopback. */
  nodePorts: number[];
}

/** Pulling and unpacking under TCG would take very long, so a containerd here fills the node's store. */
async function preload(images: string, root: string, folder: string) {
  const address = ["--address", join(folder, "containerd.sock")];
  writeFiles(folder, {
    "loader.toml":
      'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]',
  });
  const places = [
    "--root",
    root,
    "--state",
    join(folder, "state"),
    "--config",
    join(folder, "loader.toml"),
  ];
  const loader = spawn("setpriv", ["--pdeathsig=TERM", "containerd", ...address, ...places], {
    stdio: "ignore",
  });
  const ended = once(loader, "exit");
  try {
    await pollUntil(async () => existsSync(address[1]), 60_000);
    await run("ctr", [...address, "--namespace=k8s.io", "images", "import", images], {
      timeoutMs: 900_000,
    });
  } finally {
    loader.kill();
    await ended;
  }
}

export async function startNode(cluster: Cluster, { images, nodePorts }: NodeOptions) {
  const { kernel, initrd, disk } = await buildNodeDisk();
  const folder = mkdtempSync(join(tmpdir(), "node-"));
  const files = writeFiles(join(folder, "files"), {
    start: START,
    "etc/kubeconfig": cluster.kubeconfigFor(HOST),
    "etc/kubelet.yaml": kubelet,
    "etc/cni/net.d/pods.conflist": JSON.stringify(network),
    "etc/containerd/config.toml": `version = 2
      [plugins."io.containerd.grpc.v1.cri"]
      sandbox_image = "${PAUSE_IMAGE}"
      cni.bin_dir = "/usr/lib/cni"`,
  });
  for (const name of ["kubelet", "kube-proxy"])
    copyFileSync(join(clusterPrograms, name), join(files, name));
  await preload(images, join(files, "containerd"), folder);
  await run("mke2fs", ["-t", "ext4", "-d", files, join(folder, "files.img"), "16G"], {
    timeoutMs: 900_000,
  });

  const log = join(folder, "console.log");
  // Without the variable, tini takes the shell's option for its own.
  const init = `panic=-1 POSIXLY_CORRECT=1 init=/usr/bin/tini -- sh -c "mount /dev/vdb /mnt && exec sh -e /mnt/start"`;
  const forwards = [KUBELET_PORT, ...nodePorts].map((n) => `hostfwd=tcp:127.0.0.1:${n}-:${n}`);
  const qemu = spawn(
    "setpriv",
    [
      ...["--pdeathsig=KILL", "qemu-system-x86_64", "-cpu", "Nehalem"],
      // The emulator needs two cores. On a thread each, they can race in the kernel's code patching.
      ...["-smp", "2", "-accel", "tcg,thread=single"],
      ...["-m", "12G", "-nodefaults", "-display", "none", "-no-reboot", "-serial", `file:${log}`],
      ...["-kernel", kernel, "-initrd", initrd],
      ...["-append", `root=/dev/vda rw console=ttyS0 quiet mitigations=off net.ifnames=0 ${init}`],
      ...["-drive", `file=${disk},format=raw,if=virtio,snapshot=on`],
      ...["-drive", `file=${folder}/files.img,format=raw,if=virtio,cache=unsafe`],
      ...["-nic", `user,model=virtio-net-pci,${forwards.join()}`],
    ],
    { stdio: "inherit" },
  );
  const ended = once(qemu, "exit");
  const lastLines = () => readFileSync(log, "utf8").slice(-8000);
  async function close() {
    qemu.kill("SIGKILL");
    await ended;
    rmSync(folder, { recursive: true });
  }

  const isReady = () =>
    cluster.api(NODE).then(
      ({ status }) => status.conditions.at(-1).reason === "KubeletReady",
      () => false,
    );
  await pollUntil(async () => qemu.exitCode !== null || isReady(), 600_000);
  if (!(await isReady())) {
    const message = `The node did not become ready:\n${lastLines()}`;
    await close();
    throw new Error(message);
  }
  // The controller that would lift the not-ready taint does not run.
  await cluster.api(NODE, "PATCH", { spec: { taints: null } });
  return { lastLines, close };
}
