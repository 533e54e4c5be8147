import { rename, truncate } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../../schemas/errors.ts";
import { MIB } from "../../../schemas/sizes.ts";
import { remove } from "../../host/files.ts";
import { run } from "../../host/run.ts";
import { dataLayers, layerName } from "./disks.ts";

const [RAW, GROWN] = ["data.raw", "data.grown"];

/** e2fsprogs works only on raw files, so the layers become one. The folder must be a spare copy. */
export async function growDataDisk(folder: string, sizeMib: number): Promise<void> {
  const layers = await dataLayers(folder);
  const options = { cwd: folder, timeoutMs: 3600_000 };
  await run("qemu-img", ["convert", "-f", "qcow2", "-O", "raw", layers.at(-1) ?? "", RAW], options);
  await truncate(join(folder, RAW), sizeMib * MIB);
  // resize2fs wants a fresh check. One that repaired something fails, and the next then passes.
  const check = (): Promise<string> => run("e2fsck", ["-f", "-p", RAW], options);
  await check().catch((error: unknown) => {
    if (messageOf(error).includes("MANUALLY")) throw error;
    return check();
  });
  await run("resize2fs", [RAW], options);
  await run("qemu-img", ["convert", "-f", "raw", "-O", "qcow2", RAW, GROWN], options);
  await Promise.all([RAW, ...layers].map((name) => remove(join(folder, name))));
  await rename(join(folder, GROWN), join(folder, layerName(0)));
}
