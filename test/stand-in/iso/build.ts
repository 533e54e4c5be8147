import { execFileSync } from "node:child_process";
import { copyFile, cp, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { run } from "../../../runtime/host/run.ts";
import { cached, defaultCacheDir, sourcesOf } from "../android/build/cache.ts";
import { copyProgram, debianRoot, put } from "../android/build/debian.ts";
import * as tree from "../android/build/tree.ts";
import { copyModules } from "./modules.ts";

export type Layout = "android-x86" | "bliss";

const DISK_MODULES = ["virtio_blk", "isofs", "loop", "squashfs", "crc32c_generic", "ext4"];
const DEVICE_MODULES = ["xhci_pci", "hid_generic", "usbhid", "evdev", "button", "virtio_net"];
/** Debian's Node reads these parts of itself from files. */
const NODE_PARTS = ["acorn", "acorn-walk", "cjs-module-lexer", "minimatch", "undici"];

async function packCpio(folder: string, file: string): Promise<void> {
  const input = (await readdir(folder, { recursive: true, withFileTypes: true }))
    .map((entry) => join(entry.parentPath, entry.name).slice(folder.length + 1))
    .sort()
    .join("\n");
  const args = ["-o", "-H", "newc", "-R", "0:0", "--quiet"];
  await put(file, gzipSync(execFileSync("cpio", args, { cwd: folder, input, maxBuffer: 2 ** 28 })));
}

async function layOutAndroid(debian: string, layout: Layout, root: string, system: string) {
  await tree.layOutRoot(root);
  await tree.layOutSystem(debian, system);
  await tree.copySource("iso/init.sh", join(root, "init"));
  const own = join(system, "standin");
  for (const name of ["node", "tcc"])
    await copyProgram(debian, `usr/bin/${name}`, join(own, name), system);
  for (const part of NODE_PARTS.map((name) => `usr/share/nodejs/${name}`)) {
    await cp(join(debian, part), join(system, part), { recursive: true, verbatimSymlinks: true });
  }
  for (const source of ["android/client.c", "android/syscall.h", "iso/vga.c", "iso/lease.sh"]) {
    await tree.copySource(source, join(own, source.replace(/.*\//, "")));
  }
  await tree.bundle("iso/guest.ts", join(own, "guest.cjs"));

  const bliss = layout === "bliss";
  const defaults = { "ro.secure": 1, "ro.debuggable": 1, "persist.sys.usb.config": "adb" };
  const properties = {
    ...tree.buildProperties(bliss ? 33 : 28, bliss ? "bliss_x86_64" : "android_x86_64"),
    // Android-x86 lists the ARM ABIs whether or not it has a bridge.
    "ro.product.cpu.abilist": `x86_64,x86,${bliss ? "arm64-v8a," : ""}armeabi-v7a,armeabi`,
    ...(bliss && { ...defaults, "ro.adb.secure": 0 }),
  };
  await put(join(system, "build.prop"), tree.iniText(properties));
  if (bliss) return;
  await put(join(root, "default.prop"), tree.iniText(defaults));
  await put(join(system, "lib/libhoudini.so"), "");
  await tree.makeFolders(system, ["lib/arm"]);
}

async function assemble(debian: string, layout: Layout, work: string, iso: string): Promise<void> {
  const [disc, initrd, root] = [join(work, "disc"), join(work, "initrd"), join(work, "root")];
  const system = join(layout === "bliss" ? root : work, "system");
  await layOutAndroid(debian, layout, root, system);
  await copyModules(debian, {
    [join(initrd, "modules")]: DISK_MODULES,
    [join(system, "lib/modules")]: DEVICE_MODULES,
  });

  await tree.makeFolders(initrd, [
    "android",
    "dev",
    "mnt",
    "proc",
    "sbin",
    "scripts",
    "sfs",
    "sys",
    "tmp",
  ]);
  await copyProgram(debian, "usr/bin/busybox", join(initrd, "bin/busybox"), initrd);
  await tree.copySource("iso/initrd-init.sh", join(initrd, "init"));
  await put(join(initrd, "layout"), `${layout}\n`);
  // Whatever the builder's umask, the guest's shell user must be able to read all this.
  await run("chmod", ["-R", "u+w,go=rX", work]);
  await packCpio(initrd, join(disc, "initrd.img"));
  if (layout !== "bliss") await packCpio(root, join(disc, "ramdisk.img"));
  const kernel = (await readdir(join(debian, "boot"))).find((name) => name.startsWith("vmlinuz"));
  await copyFile(join(debian, "boot", kernel ?? "vmlinuz"), join(disc, "kernel"));

  const image = join(work, "system.img");
  const content = layout === "bliss" ? root : system;
  const features = "none,extent,filetype,sparse_super,large_file";
  await run("mke2fs", [
    "-q",
    "-t",
    "ext4",
    "-b",
    "4096",
    "-O",
    features,
    "-d",
    content,
    image,
    "200M",
  ]);
  const squash = ["-comp", "lz4", "-Xhc", "-all-root", "-quiet", "-no-progress"];
  await run("mksquashfs", [image, join(disc, "system.sfs"), ...squash], { timeoutMs: 600_000 });
  await run("xorriso", ["-as", "mkisofs", "-quiet", "-r", "-J", "-V", "STAND-IN", "-o", iso, disc]);
}

/** Returns the path of an ISO laid out like Android-x86 9's or Bliss 16's. */
export async function buildIso(cacheDir = defaultCacheDir, layout: Layout = "android-x86") {
  const name = `stand-in-${layout}.iso`;
  const debian = await debianRoot(cacheDir);
  const folder = await cached(cacheDir, {
    name: layout,
    inputs: await sourcesOf("android", "iso"),
    doing: `building the ${layout} ISO`,
    async build(target) {
      const work = join(target, "work");
      await assemble(debian, layout, work, join(target, name));
      await rm(work, { recursive: true });
    },
  });
  return join(folder, name);
}
