// A Debian disk for a Kubernetes node. A kubelet rewrites kernel settings, so it runs only in a guest.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../../../runtime/host/run.ts";
import { cachePath } from "../../../scripts/setup/cache.ts";
import { cached } from "../../stand-in/android/build/cache.ts";
import { hasKubernetesPrograms } from "./programs.ts";

const PACKAGES = [
  ...["linux-image-cloud-amd64", "containerd", "runc", "containernetworking-plugins"],
  ...["iptables", "iproute2", "mount", "busybox-static", "tini"],
];

/** Only root can make its disk, or the image that it runs. */
export const canRunNode = () =>
  process.arch === "x64" && process.getuid?.() === 0 && hasKubernetesPrograms();

export async function buildNodeDisk() {
  const folder = await cached(cachePath(), {
    name: "kubernetes-node",
    inputs: [PACKAGES],
    doing: "making a Debian disk for a Kubernetes node (about 150 MB to download, once)",
    async build(target) {
      const root = join(target, "root");
      const slow = { timeoutMs: 1_500_000 };
      const args = ["--variant=apt", "--arch=amd64", `--include=${PACKAGES.join(",")}`];
      await run("mmdebstrap", [...args, "trixie", root], slow);
      const kept = ["vmlinuz", "initrd.img", "usr/bin/busybox"].map((name) => join(root, name));
      await run("cp", ["--dereference", ...kept, target]);
      await run("mke2fs", ["-t", "ext4", "-d", root, join(target, "root.img"), "24G"], slow);
      await rm(root, { recursive: true });
    },
  });
  const [kernel, initrd, disk, busybox] = ["vmlinuz", "initrd.img", "root.img", "busybox"].map(
    (name) => join(folder, name),
  );
  return { kernel, initrd, disk, busybox };
}
