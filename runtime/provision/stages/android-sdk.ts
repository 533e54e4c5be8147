import { constants } from "node:fs";
import { copyFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { qemuFiles } from "../../engines/qemu/disks.ts";
import { readBootFiles } from "../../engines/qemu/iso.ts";
import { linkOrCopy } from "../../host/files.ts";
import { requireSpace } from "../../host/free-space.ts";
import { installSdk } from "../sdk/install.ts";
import { requireEmulatorHost } from "../sdk/emulator-host.ts";
import type { Stage } from "./context.ts";
import type { SourceFile } from "./sources.ts";

async function installIso({ path, stored, size }: SourceFile, folder: string): Promise<void> {
  const { kernel, initrd } = await readBootFiles(path);
  await writeFile(join(folder, qemuFiles.kernel), kernel);
  await writeFile(join(folder, qemuFiles.initrd), initrd);
  const target = join(folder, qemuFiles.iso);
  if (stored) return linkOrCopy(path, target);
  // A link would let a change to the user's file reach into finished images.
  await requireSpace(folder, size, "Copying the ISO");
  await copyFile(path, target, constants.COPYFILE_FICLONE);
}

export const androidSdk: Stage<"android-sdk"> = async (inputs, { folder, sources, downloads }) => {
  if ("iso" in inputs) {
    await installIso(sources(inputs.iso), folder);
    return {};
  }
  requireEmulatorHost(process.arch);
  await installSdk(inputs.sdk, folder, { store: downloads });
  return { sdk: inputs.sdk };
};
