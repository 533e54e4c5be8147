import { mkdir, readdir, realpath, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { linkOrCopy, linkTree, namesIn } from "../../host/files.ts";
import { run } from "../../host/run.ts";
import type { Engine } from "../engine.ts";
import { engineStillRunning } from "../errors.ts";
import { isOfOneBoot } from "./boot-folder.ts";
import { requireAllowedFlags } from "./command-line.ts";
import { avdConfig } from "./config.ts";
import { emulatorFiles, systemImage } from "./files.ts";
import { formatIni } from "./ini.ts";
import { claim, launchEmulator } from "./launch.ts";
import { requireNoProcess } from "./processes.ts";

export { xScreenFor } from "./boot-folder.ts";

const { sdk, avd } = emulatorFiles;

/** Google's emulator. `systemFolder` is the root of an SDK, as `installSdk` fills it. */
export const emulatorEngine: Engine = {
  async create(machine, systemFolder, folder) {
    requireAllowedFlags(machine);
    await linkTree(systemFolder, join(folder, sdk));
    const config = formatIni(avdConfig(machine, await systemImage(machine, folder)));
    await mkdir(join(folder, avd));
    await writeFile(join(folder, avd, "config.ini"), config);
  },

  async derive(from, to, sharing) {
    const [shareTree, shareFile] = sharing === "link" ? [linkTree, linkOrCopy] : [symlink, symlink];
    await shareTree(await realpath(join(from, sdk)), join(to, sdk));
    await mkdir(join(to, avd));
    const names = (await readdir(join(from, avd))).filter((name) => !isOfOneBoot(name));
    for (const name of names) {
      const [source, target] = [await realpath(join(from, avd, name)), join(to, avd, name)];
      // A disk with an overlay is only read. The overlay names it by a relative path.
      if (names.includes(`${name}.qcow2`)) await shareFile(source, target);
      else await copyWritable(source, target);
    }
  },

  launch: launchEmulator,

  async assertStopped(folder) {
    const lock = await claim(folder);
    await requireNoProcess(folder).finally(() => lock.release());
    // Every stop removes it. This also catches an emulator that we cannot see, as in a container.
    if ((await namesIn(folder)).includes(emulatorFiles.boot)) {
      throw engineStillRunning(`the last boot of ${folder} was never stopped.`);
    }
  },
};

/** Unlike Node's copy, cp keeps holes. */
async function copyWritable(source: string, target: string): Promise<void> {
  const flags = ["--recursive", "--reflink=auto", "--no-preserve=mode"];
  await run("cp", [...flags, "--", source, target], { timeoutMs: 1_800_000 });
}
