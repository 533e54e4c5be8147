import { existsSync } from "node:fs";
import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf } from "../../../schemas/errors.ts";
import { linkOrCopy, remove } from "../../host/files.ts";
import { run } from "../../host/run.ts";
import type { Engine } from "../engine.ts";
import { engineStillRunning } from "../errors.ts";
import { machineFiles } from "../machine-files.ts";
import {
  addDataLayer,
  bootFiles,
  createDataDisk,
  dataLayers,
  layerName,
  qemuFiles,
} from "./disks.ts";
import { growDataDisk } from "./grow-disk.ts";
import { extendInitrd } from "./initrd.ts";
import { launchQemu } from "./launch.ts";

/** Boots an Android-x86 or BlissOS ISO as it is, with an empty disk for /data. No installer runs. */
export const qemuEngine: Engine = {
  async create(machine, systemFolder, folder) {
    for (const name of [qemuFiles.iso, qemuFiles.kernel]) {
      await linkOrCopy(join(systemFolder, name), join(folder, name));
    }
    const initrd = await readFile(join(systemFolder, qemuFiles.initrd));
    const adbPublicKey = await readFile(join(folder, machineFiles.adbPublicKey), "utf8");
    await writeFile(join(folder, qemuFiles.initrd), extendInitrd(initrd, adbPublicKey));
    await createDataDisk(folder, machine.diskMib);
  },

  async derive({ diskMib }, from, to, sharing, { start }) {
    const share = sharing === "link" ? linkOrCopy : symlink;
    const layers = await dataLayers(from);
    const names = [...Object.values(bootFiles), ...layers];
    if (start === "warm") {
      await mkdir(join(to, machineFiles.warm));
      if (existsSync(join(from, qemuFiles.warmLayer))) {
        await share(resolve(from, qemuFiles.warmLayer), join(to, layerName(layers.length)));
        names.push(qemuFiles.ram);
      } else {
        // It was saved for the next stage, and its top layer holds the power-off that followed.
        names.pop();
      }
      names.push(qemuFiles.stream);
    }
    await Promise.all(names.map((name) => share(resolve(from, name), join(to, name))));
    await addDataLayer(to, diskMib);
  },

  async admitKey(folder, publicKey) {
    const file = join(folder, qemuFiles.initrd);
    const initrd = extendInitrd(await readFile(file), publicKey);
    // It may be a link to the image's.
    await remove(file);
    await writeFile(file, initrd);
  },

  launch: launchQemu,
  growDisk: growDataDisk,

  async assertStopped(folder) {
    // A running QEMU holds a write lock on its top layer, which makes the check fail.
    const top = (await dataLayers(folder)).at(-1) ?? "";
    await run("qemu-img", ["check", "-q", "-f", "qcow2", top], {
      cwd: folder,
      timeoutMs: 600_000,
    }).catch((error: unknown) => {
      throw messageOf(error).includes("lock")
        ? engineStillRunning(`a process has ${join(folder, top)} open for writing.`)
        : error;
    });
  },
};
