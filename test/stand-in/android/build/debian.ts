import { existsSync } from "node:fs";
import { chmod, copyFile, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { run } from "../../../../runtime/host/run.ts";
import { cached } from "./cache.ts";

const PACKAGES = [
  ...["adbd", "busybox-static", "console-setup-linux", "linux-image-amd64", "mksh", "nodejs"],
  ...["proot", "tcc", "toybox", "tzdata"],
];
export const LIBRARIES = "usr/lib/x86_64-linux-gnu";

/** Debian 13 for x86-64, only unpacked: nothing in it runs, so any host and user can make it. */
export async function debianRoot(cacheDir: string): Promise<string> {
  const folder = await cached(cacheDir, {
    name: "debian",
    inputs: PACKAGES,
    doing: "downloading Debian's kernel, adbd and Node (about 200 MB, once)",
    async build(target) {
      const mode = process.getuid?.() === 0 ? "root" : "chrootless";
      const options = ["--variant=extract", "--arch=amd64", `--mode=${mode}`];
      const args = [...options, `--include=${PACKAGES.join(",")}`, "trixie", join(target, "root")];
      await run("mmdebstrap", args, { timeoutMs: 1_500_000 });
      await rm(join(target, "root/dev"), { recursive: true, force: true });
    },
  });
  return join(folder, "root");
}

export async function put(path: string, content: string | Buffer, mode = 0o644): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
  await chmod(path, mode);
}

/** The DT_NEEDED entries of a 64-bit ELF file. */
function neededBy(elf: Buffer): string[] {
  const at = (offset: number) => Number(elf.readBigUInt64LE(offset));
  const sections = Array.from({ length: elf.readUInt16LE(60) }, (_, index) => at(40) + 64 * index);
  const dynamic = sections.find((section) => elf.readUInt32LE(section + 4) === 6);
  if (dynamic === undefined) return [];
  const strings = at((sections[elf.readUInt32LE(dynamic + 40)] ?? 0) + 24);
  const names = [];
  for (let entry = at(dynamic + 24); at(entry) !== 0; entry += 16) {
    const start = strings + at(entry + 8);
    if (at(entry) === 1) names.push(elf.toString("latin1", start, elf.indexOf(0, start)));
  }
  return names;
}

/** Copies a program to `file`, and the libraries that it needs to their own paths below `root`. */
export async function copyProgram(debian: string, program: string, file: string, root: string) {
  await mkdir(dirname(file), { recursive: true });
  await copyFile(join(debian, program), file);
  for (const name of neededBy(await readFile(file))) {
    const library = [`${LIBRARIES}/android/${name}`, `${LIBRARIES}/${name}`].find((path) =>
      existsSync(join(debian, path)),
    );
    if (!library) throw new Error(`Debian's ${basename(program)} needs ${name}, which is missing.`);
    if (!existsSync(join(root, library)))
      await copyProgram(debian, library, join(root, library), root);
  }
}
