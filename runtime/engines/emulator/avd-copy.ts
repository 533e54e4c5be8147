import { mkdir, readdir, realpath, stat, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { linkOrCopy } from "../../host/files.ts";
import { copyWritable } from "../copy.ts";
import type { Sharing, Use } from "../engine.ts";
import { isOfOneBoot } from "./boot-folder.ts";
import { emulatorFiles, SNAPSHOTS } from "./files.ts";

/** With -read-only the emulator still writes its small files, pstore.bin too, but none of these. */
const BULK = /\.(img|qcow2)$|^(ram|textures)\.bin$/;

/** A disposable machine shares every disk and the saved memory. Any other copies what it will write. */
export async function deriveAvd(
  from: string,
  to: string,
  sharing: Sharing,
  { start, disposable }: Use,
): Promise<void> {
  const share = sharing === "link" ? linkOrCopy : symlink;
  async function derive(folder: string): Promise<void> {
    await mkdir(join(to, folder));
    const names = await readdir(join(from, folder));
    const copied: string[] = [];
    for (const name of names) {
      if (isOfOneBoot(name) || (name === SNAPSHOTS && start !== "warm")) continue;
      const source = await realpath(join(from, folder, name));
      // A disk with an overlay is only read. The overlay names it by a relative path.
      const isOnlyRead = disposable ? BULK.test(name) : names.includes(`${name}.qcow2`);
      if ((await stat(source)).isDirectory()) await derive(join(folder, name));
      else if (isOnlyRead) await share(source, join(to, folder, name));
      else copied.push(source);
    }
    if (copied.length > 0) await copyWritable(copied, join(to, folder));
  }
  await derive(emulatorFiles.avd);
  if (disposable) await writeFile(join(to, emulatorFiles.disposable), "");
}
