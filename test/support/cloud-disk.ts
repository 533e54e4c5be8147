// A disk that boots as Debian's cloud image does: BIOS, cloud-init, sshd, and a root that grows.
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { quote } from "shlex";
import { run } from "../../runtime/host/run.ts";
import { displayPackages, vmPackages } from "../../schemas/system-packages.ts";
import { cached } from "../stand-in/android/build/cache.ts";
import { APT_ORIGIN } from "./debian-root.ts";

export const canMakeCloudDisk = process.arch === "x64" && process.getuid?.() === 0;

const CLOUD_PACKAGES = [
  ...["linux-image-cloud-amd64", "systemd-sysv", "udev", "e2fsprogs"],
  ...["cloud-init", "cloud-guest-utils", "fdisk", "openssh-server", "sudo", "zstd"],
  ...["syslinux", "syslinux-common", "mtools", "dosfstools"],
];

/** Runs in the new root. SYSLINUX installs into a plain file, so nothing has to be mounted. */
const PREPARE = `
echo 'deb [trusted=yes] ${APT_ORIGIN} ./' > /etc/apt/sources.list
echo 'LABEL=root / ext4 defaults,discard 0 1' > /etc/fstab
echo debian > /etc/hostname
echo '127.0.0.1 localhost' > /etc/hosts
: > /etc/resolv.conf
rm /etc/ssh/ssh_host_*
systemctl enable systemd-networkd
systemctl disable caddy
systemctl mask ldconfig.service apt-daily.timer apt-daily-upgrade.timer e2scrub_reap.service
echo 'manage_etc_hosts: true' > /etc/cloud/cloud.cfg.d/90-hosts.cfg
echo 'system_info: { network: { renderers: [networkd] } }' > /etc/cloud/cloud.cfg.d/90-network.cfg
mkdir /out && cd /out
echo 'DEFAULT /vmlinuz initrd=/initrd root=LABEL=root console=ttyS0 quiet mitigations=off' > syslinux.cfg
mkfs.vfat -C boot.img 65536
mcopy -i boot.img /boot/vmlinuz-* ::vmlinuz
mcopy -i boot.img /boot/initrd.img-* ::initrd
mcopy -i boot.img syslinux.cfg ::
syslinux --install boot.img
truncate -s 3G disk.raw
printf '1MiB,64MiB,6,*\\n65MiB,,L\\n' | sfdisk disk.raw
dd conv=notrunc if=/usr/lib/syslinux/mbr/mbr.bin of=disk.raw
dd conv=notrunc bs=1M seek=1 if=boot.img of=disk.raw
`;

/** The product's packages are in it already, as installing them under TCG would take very long. */
export async function buildCloudDisk(cacheDir: string) {
  const packages = [...CLOUD_PACKAGES, ...vmPackages, ...displayPackages, "nodejs", "caddy"];
  const folder = await cached(cacheDir, {
    name: "cloud-disk",
    inputs: [packages, PREPARE],
    doing: "making a Debian cloud disk (about 250 MB to download, once)",
    async build(target) {
      const [root, raw] = [join(target, "root"), join(target, "disk.raw")];
      const args = [
        ...["--variant=apt", "--arch=amd64", `--include=${packages.join(",")}`],
        ...["doc", "man", "locale"].map((name) => `--dpkgopt=path-exclude=/usr/share/${name}/*`),
        `--customize-hook=chroot "$1" sh -ec ${quote(PREPARE)}`,
        `--customize-hook=mv "$1/out/disk.raw" ${quote(raw)} && rm -r "$1/out"`,
      ];
      const slow = { timeoutMs: 1_500_000 };
      await run("mmdebstrap", [...args, "trixie", root], slow);
      const partition = ["-E", `offset=${65 * 2 ** 20}`, raw, `${3072 - 65}M`];
      await run("mke2fs", ["-F", "-t", "ext4", "-L", "root", "-d", root, ...partition], slow);
      await run("qemu-img", ["convert", "-O", "qcow2", raw, join(target, "disk.qcow2")], slow);
      await rm(raw);
      await rm(root, { recursive: true });
      await mkdir(join(target, "apt"));
      await writeFile(join(target, "apt", "Packages"), "");
    },
  });
  return { disk: join(folder, "disk.qcow2"), repository: join(folder, "apt") };
}
