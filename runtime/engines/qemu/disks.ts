import { open } from "node:fs/promises";
import { join } from "node:path";
import { MIB } from "../../../schemas/sizes.ts";
import { namesIn, remove } from "../../host/files.ts";
import { run } from "../../host/run.ts";
import { machineFiles } from "../machine-files.ts";

export const bootFiles = { iso: "system.iso", kernel: "kernel", initrd: "initrd.img" };
export const qemuFiles = {
  ...bootFiles,
  /** A migration stream: the devices' state, and the guest's memory unless `ram` has it. */
  stream: `${machineFiles.warm}/stream`,
  /** An image's. Every clone maps it privately, so they share each page until they write to it. */
  ram: `${machineFiles.warm}/ram`,
  /** An image's: the layer of /data that goes with `ram`. A cold boot does without it. */
  warmLayer: `${machineFiles.warm}/data.qcow2`,
};

// The set is fixed because mke2fs's defaults move, and old guests reject the newer features.
const EXT4_FEATURES =
  "none,has_journal,extent,ext_attr,filetype,dir_index,sparse_super,large_file,huge_file,flex_bg,dir_nlink,extra_isize";

export const layerName = (index: number): string => `data.${index}.qcow2`;

/**
 * /data is a chain of qcow2 layers, oldest first: empty, first boot, customization, device. Only the
 * last is written, so a fresh copy of any stage costs one empty file.
 */
export async function dataLayers(folder: string): Promise<string[]> {
  const count = (await namesIn(folder)).filter((name) => /^data\.\d+\.qcow2$/.test(name)).length;
  return Array.from({ length: count }, (_, index) => layerName(index));
}

export async function createDataDisk(folder: string, sizeMib: number): Promise<void> {
  const raw = "data.raw";
  const file = await open(join(folder, raw), "w");
  await file.truncate(sizeMib * MIB).finally(() => file.close());
  const options = { cwd: folder, timeoutMs: 600_000 };
  const format = ["-q", "-F", "-b", "4096", "-I", "256", "-m", "0", "-O", EXT4_FEATURES];
  await run("mke2fs", [...format, "-E", "lazy_journal_init=1", raw], options);
  await run("qemu-img", ["convert", "-f", "raw", "-O", "qcow2", raw, layerName(0)], options);
  await remove(join(folder, raw));
}

/** Returns its name. The size is given because a running QEMU has the layer below locked. */
export async function addDataLayer(folder: string, sizeMib: number): Promise<string> {
  const { length } = await dataLayers(folder);
  const backing = ["-u", "-b", layerName(length - 1), "-F", "qcow2"];
  const create = ["create", "-q", "-f", "qcow2", ...backing, layerName(length), `${sizeMib}M`];
  await run("qemu-img", create, { cwd: folder });
  return layerName(length);
}
