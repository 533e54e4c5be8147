import { mkdir, readdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { quote } from "shlex";
import { run } from "../../runtime/host/run.ts";
import { sha256OfFile } from "../../schemas/hash.ts";
import { containerPackages, displayPackages, vmPackages } from "../../schemas/system-packages.ts";
import { cached } from "../stand-in/android/build/cache.ts";

/** The only source that a root's apt knows. Nothing answers there, so a build needs a mirror. */
export const APT_ORIGIN = "http://apt.stand-in.invalid/debian";

/** In the URLs of the mirrors that such a root is given. */
export const PASSWORD = "hunter2-of-the-mirror";

async function indexRepository(folder: string) {
  const entries = [];
  for (const name of await readdir(folder)) {
    const file = join(folder, name);
    const control = await run("dpkg-deb", ["--field", file]);
    const { size } = await stat(file);
    entries.push(`${control}Filename: ./${name}\nSize: ${size}\nSHA256: ${sha256OfFile(file)}\n`);
  }
  await writeFile(join(folder, "Packages"), entries.join("\n"));
}

interface RootRecipe {
  name: string;
  packages: string[];
  /** One for each of the product's apt steps to fetch. Installing the rest would take minutes. */
  leftOut: string[];
  /** A tar archive if it ends in .tar, else a folder. */
  fileName: string;
}

/** A Debian 13 root, and an apt repository with the packages that it lacks. */
async function buildDebianRoot(cacheDir: string, recipe: RootRecipe) {
  const { name, packages, leftOut, fileName } = recipe;
  const folder = await cached(cacheDir, {
    name,
    inputs: [packages, leftOut, APT_ORIGIN],
    doing: `making the Debian root ${name} (about 150 MB to download, once)`,
    async build(target) {
      const repository = join(target, "apt");
      const names = leftOut.join(" ");
      const hooks = [
        `mkdir "$1/debs" && chroot "$1" env -C /debs apt-get download ${names}`,
        `sync-out /debs ${quote(repository)}`,
        `rm -r "$1/debs" && chroot "$1" dpkg --purge --force-depends ${names}`,
        `echo 'deb [trusted=yes] ${APT_ORIGIN} ./' > "$1/etc/apt/sources.list"`,
      ];
      await mkdir(repository);
      const args = [
        ...["--variant=apt", "--arch=amd64", `--include=${packages.join(",")}`],
        ...["doc", "man", "locale"].map((kind) => `--dpkgopt=path-exclude=/usr/share/${kind}/*`),
        ...hooks.map((hook) => `--customize-hook=${hook}`),
        ...["trixie", join(target, fileName)],
      ];
      await run("mmdebstrap", args, { timeoutMs: 1_500_000 });
      await indexRepository(repository);
    },
  });
  return { root: join(folder, fileName), repository: join(folder, "apt") };
}

/** A machine with systemd and sshd, and no Node. */
export function buildVmRoot(cacheDir: string) {
  return buildDebianRoot(cacheDir, {
    name: "vm-root",
    packages: [
      ...["systemd", "systemd-sysv", "openssh-server", "sudo", "nodejs", "caddy", "zstd"],
      ...vmPackages,
      ...displayPackages,
    ],
    leftOut: ["nodejs", "passt", "x11vnc", "caddy"],
    fileName: "root",
  });
}

/** A root for `docker import`. */
export function buildDockerBase(cacheDir: string) {
  return buildDebianRoot(cacheDir, {
    name: "docker-base",
    packages: [...containerPackages, ...displayPackages],
    leftOut: ["tini", "x11vnc"],
    fileName: "root.tar",
  });
}
