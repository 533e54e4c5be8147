import { mkdir, realpath, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { linkTree, namesIn } from "../../host/files.ts";
import type { Engine } from "../engine.ts";
import { engineStillRunning } from "../errors.ts";
import { deriveAvd } from "./avd-copy.ts";
import { requireAllowedFlags } from "./command-line.ts";
import { avdConfig } from "./config.ts";
import { emulatorFiles, systemImage } from "./files.ts";
import { formatIni } from "./ini.ts";
import { launchEmulator, lockMachine } from "./launch.ts";
import { requireNoProcess } from "./processes.ts";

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

  async derive(_machine, from, to, sharing, use) {
    const shareTree = sharing === "link" ? linkTree : symlink;
    await shareTree(await realpath(join(from, sdk)), join(to, sdk));
    await deriveAvd(from, to, sharing, use);
  },

  launch: launchEmulator,

  async assertStopped(folder) {
    const lock = await lockMachine(folder);
    await requireNoProcess(folder).finally(() => lock.release());
    // Every stop removes it. This also catches an emulator that we cannot see, as in a container.
    if ((await namesIn(folder)).includes(emulatorFiles.boot)) {
      throw engineStillRunning(`the last boot of ${folder} was never stopped.`);
    }
  },
};
