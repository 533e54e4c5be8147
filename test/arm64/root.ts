import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { join as joinWords } from "shlex";
import { run } from "../../runtime/host/run.ts";
import { cachePath } from "../../scripts/setup/cache.ts";
import { installPulumi, pulumiVersion } from "../../scripts/setup/pulumi-install.ts";
import { say } from "../../scripts/setup/terminal.ts";
import { cached } from "../stand-in/android/build/cache.ts";

/** Debian 13's packages, unpacked but not configured, which takes neither root nor emulation. */
async function unpacked(name: string, packages: string[], options: string[]): Promise<string> {
  const folder = await cached(cachePath(), {
    name,
    inputs: [packages, options],
    doing: `downloading ${packages.join(", ")} for ${name}`,
    async build(target) {
      const root = join(target, "root");
      const flags = ["--variant=extract", "--mode=chrootless", `--include=${packages}`, ...options];
      await run("mmdebstrap", [...flags, "trixie", root], { timeoutMs: 1_800_000 });
      await rm(join(root, "dev"), { recursive: true, force: true });
      await mkdir(join(root, "tmp"), { recursive: true });
    },
  });
  return join(folder, "root");
}

/** What docs/termux.md installs, and the part of Debian's base system that droidkiln runs. */
export function arm64Root(): Promise<string> {
  const base = ["base-files", "coreutils", "dash", "tar", "util-linux"];
  const installed = ["nodejs", "qemu-system-x86", "qemu-utils", "e2fsprogs", "zstd"];
  return unpacked("arm64-root", [...base, ...installed], ["--arch=arm64"]);
}

/** Debian 13's qemu-user is linked statically, so it runs on any host. */
export async function arm64Emulator(): Promise<string> {
  return join(await unpacked("qemu-user", ["qemu-user"], []), "usr/bin/qemu-aarch64");
}

/** The folder that holds an arm64 `pulumi`. */
export async function arm64Pulumi(): Promise<string> {
  const folder = await cached(cachePath(), {
    name: "arm64-pulumi",
    inputs: pulumiVersion,
    doing: "getting Pulumi for arm64",
    build: async (target) => void (await installPulumi(target, say, "arm64")),
  });
  return join(folder, "pulumi");
}

/** Makes the root's QEMU an x86-64 one of the same release, which proot runs with no emulation. */
export async function useHostQemu(root: string): Promise<void> {
  const host = await unpacked("host-qemu", ["qemu-system-x86"], ["--arch=amd64"]);
  const libraries = join(host, "usr/lib/x86_64-linux-gnu");
  const loader = [join(libraries, "ld-linux-x86-64.so.2"), "--library-path", libraries];
  const command = [...loader, join(host, "usr/bin/qemu-system-x86_64"), "-L", "/usr/share/seabios"];
  const program = join(root, "usr/bin/qemu-system-x86_64");
  // The file is a hard link into the cache, so it may not be written through.
  await rm(program);
  await writeFile(program, `#!/bin/sh\nexec ${joinWords(command)} "$@"\n`, { mode: 0o755 });
}
