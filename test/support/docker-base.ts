import { readdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { quote } from "shlex";
import { run } from "../../runtime/host/run.ts";
import { sha256OfFile } from "../../schemas/hash.ts";
import { containerPackages, displayPackages } from "../../schemas/system-packages.ts";
import { cached } from "../stand-in/android/build/cache.ts";

/** The only source that the base's apt knows. Nothing answers there, so a build needs a mirror. */
export const APT_ORIGIN = "http://apt.stand-in.invalid/debian";

/** One for each of the product's apt steps to fetch. Installing the rest would take minutes. */
const LEFT_OUT = ["tini", "x11vnc"];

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

/** A Debian 13 root for `docker import`, and an apt repository with the packages that it lacks. */
export async function buildDockerBase(cacheDir: string) {
  const packages = [...containerPackages, ...displayPackages];
  const folder = await cached(cacheDir, {
    name: "docker-base",
    inputs: [packages, LEFT_OUT, APT_ORIGIN],
    doing: "making a Debian root for Docker (about 150 MB to download, once)",
    async build(target) {
      const repository = join(target, "apt");
      const names = LEFT_OUT.join(" ");
      const hooks = [
        `mkdir "$1/debs" && chroot "$1" env -C /debs apt-get download ${names}`,
        `sync-out /debs ${quote(repository)}`,
        `rm -r "$1/debs" && chroot "$1" dpkg --purge ${names}`,
        `echo 'deb [trusted=yes] ${APT_ORIGIN} ./' > "$1/etc/apt/sources.list"`,
      ];
      await run("mkdir", [repository]);
      const args = [
        ...["--variant=apt", "--arch=amd64", `--include=${packages.join(",")}`],
        ...["doc", "man", "locale"].map((name) => `--dpkgopt=path-exclude=/usr/share/${name}/*`),
        ...hooks.map((hook) => `--customize-hook=${hook}`),
        ...["trixie", join(target, "root.tar")],
      ];
      await run("mmdebstrap", args, { timeoutMs: 1_500_000 });
      await indexRepository(repository);
    },
  });
  return { root: join(folder, "root.tar"), repository: join(folder, "apt") };
}
