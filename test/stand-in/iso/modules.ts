import { execFileSync } from "node:child_process";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { put } from "../android/build/debian.ts";

const SIGNATURE_MARK = "~Module signature appended~\n";

/** Checking a module's signature and type information takes an emulated CPU longer than loading it. */
function lighten(module: Buffer): Buffer {
  const name = module.lastIndexOf(".BTF\0");
  if (name >= 0) module.write(".btf", name);
  return module.subarray(0, module.lastIndexOf(SIGNATURE_MARK));
}

/**
 * Fills each folder with the named modules and those that they need, numbered in loading order.
 * A module goes only into the first folder that needs it.
 */
export async function copyModules(
  debian: string,
  folders: Record<string, string[]>,
): Promise<void> {
  const root = join(debian, "usr/lib/modules");
  const nameOf = (file: string) =>
    basename(file)
      .replace(/\.ko.*/, "")
      .replaceAll("-", "_");
  const files = (await readdir(root, { recursive: true })).filter((file) =>
    file.endsWith(".ko.xz"),
  );
  const seen = new Set<string>();
  let position = 10;
  async function add(name: string, folder: string): Promise<void> {
    const file = files.find((candidate) => nameOf(candidate) === nameOf(name));
    // What has no file is built into the kernel.
    if (!file || seen.has(file)) return;
    seen.add(file);
    const module = execFileSync("xz", ["-dc", join(root, file)], { maxBuffer: 2 ** 26 });
    const needs = /\0depends=([^\0]*)/.exec(module.toString("latin1"))?.[1] ?? "";
    for (const needed of needs.split(",")) await add(needed, folder);
    await put(join(folder, `${position++}-${name}.ko`), lighten(module));
  }
  for (const [folder, names] of Object.entries(folders)) {
    for (const name of names) await add(name, folder);
  }
}
