import { createHash } from "node:crypto";
import { mkdir, readFile, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { run } from "../../../runtime/host/run.ts";
import { cached, defaultCacheDir, sourcesOf } from "../android/build/cache.ts";
import { copyProgram, debianRoot, put } from "../android/build/debian.ts";
import * as tree from "../android/build/tree.ts";
import { emulators, type SystemImage, systemImages } from "./catalogue.ts";
import { imagesManifest, type RemotePackage, siteList, toolsManifest } from "./manifests.ts";

const C_SOURCES = [
  "android/client.c",
  "android/syscall.h",
  "sdk/guest/confine.c",
  "sdk/guest/exit-kill.c",
  "sdk/guest/listen-here.c",
];

/** Zips a folder, which becomes the archive's one top folder. */
async function pack(folder: string, zip: string, properties: Record<string, string | number>) {
  await put(join(folder, "source.properties"), tree.iniText(properties));
  await mkdir(dirname(zip), { recursive: true });
  await run("chmod", ["-R", "u+w,go=rX", folder]);
  await run("zip", ["-q", "-r", "-1", "--symlinks", zip, basename(folder)], {
    cwd: dirname(folder),
  });
  const bytes = await readFile(zip);
  return {
    url: basename(zip),
    size: bytes.length,
    sha1: createHash("sha1").update(bytes).digest("hex"),
  };
}

async function layOutEmulator(debian: string, folder: string): Promise<void> {
  const engine = "qemu/linux-x86_64/qemu-system-x86_64";
  await tree.copySource("sdk/files/emulator.sh", join(folder, "emulator"));
  await tree.copySource("sdk/files/qemu-system.sh", join(folder, engine));
  await tree.link(folder, { [`${engine}-headless`]: basename(engine) });
  await tree.copySource("sdk/files/crashpad_handler.sh", join(folder, "crashpad_handler"));
  await tree.copySource(
    "sdk/files/emulator_controller.proto",
    join(folder, "lib/emulator_controller.proto"),
  );
  await tree.bundle("sdk/emulator/main.ts", join(folder, "lib/emulator.cjs"));
  await tree.copyFont(debian, join(folder, "lib/console.psf"));
  const tools = join(folder, "lib64");
  for (const name of ["proot", "tcc"])
    await copyProgram(debian, `usr/bin/${name}`, join(tools, name), tools);
  for (const source of C_SOURCES) await tree.copySource(source, join(tools, basename(source)));
}

async function buildTools(debian: string, work: string, target: string): Promise<void> {
  async function tool(path: string, folder: string, version: string, zip: string, more = {}) {
    const properties = { "Pkg.Revision": version, "Pkg.Path": path, ...more };
    const archive = await pack(join(work, folder), join(target, zip), properties);
    return { path, title: path, version, archive: { ...archive, os: "linux" } };
  }
  await tree.copySource("sdk/files/adb.sh", join(work, "platform-tools/adb"));
  await put(join(work, "android-15/NOTICE.txt"), "An extra package with no tools in it.\n");
  const others = [
    await tool("platform-tools", "platform-tools", "37.0.1", "platform-tools_r37.0.1-linux.zip"),
    await tool("build-tools;35.0.0", "android-15", "35.0.0", "build-tools_r35_linux.zip"),
  ];
  await layOutEmulator(debian, join(work, "emulator"));
  for (const [manifest, builds] of Object.entries(emulators)) {
    const packages: RemotePackage[] = [];
    for (const { version, build, channel } of builds) {
      const zip = `emulator-linux_x64-${build}.zip`;
      const packed = await tool("emulator", "emulator", version, zip, { "Pkg.BuildId": build });
      packages.push({ ...packed, channel, archive: { ...packed.archive, arch: "x64" } });
    }
    await put(join(target, manifest), toolsManifest([...packages, ...others]));
  }
}

/** `root` holds what all the images share. */
async function buildImage(
  image: SystemImage,
  root: string,
  target: string,
): Promise<RemotePackage> {
  const { api, tag, title, product, minEmulator } = image;
  const folder = join(root, "../x86_64");
  const properties = tree.iniText({
    ...tree.buildProperties(api, product),
    "ro.product.cpu.abilist": tag.startsWith("google_apis") ? "x86_64,arm64-v8a" : "x86_64",
    "ro.build.characteristics": "emulator",
    ...{ "ro.secure": 1, "ro.debuggable": 1, "ro.adb.secure": 1, ...image.properties },
  });
  for (const place of [join(root, "system"), folder])
    await put(join(place, "build.prop"), properties);
  await rm(join(root, "apex"), { recursive: true, force: true });
  await tree.makeFolders(root, ["apex"]);
  // From Android 14 it is this folder that counts, and no remount makes it writable.
  if (api >= 34) await tree.addCertificates(join(root, "apex/com.android.conscrypt/cacerts"));
  for (const name of ["kernel-ranchu", "ramdisk.img", "vendor.img", "userdata.img"]) {
    await put(join(folder, name), "The stand-in keeps everything in system.img.\n");
  }
  await run("tar", ["-cf", join(folder, "system.img"), "--mode=u+w,go=rX", "-C", root, "."]);
  const archive = await pack(folder, join(target, "sys-img", tag, `x86_64-${api}_r01.zip`), {
    "Pkg.Revision": 1,
    "Pkg.Dependencies": `emulator#${minEmulator}`,
    "AndroidVersion.ApiLevel": api,
    "SystemImage.Abi": "x86_64",
    "SystemImage.TagId": tag,
  });
  return {
    path: `system-images;android-${api};${tag};x86_64`,
    title,
    version: "1",
    minEmulator,
    image,
    archive,
  };
}

/** Returns a folder laid out like https://dl.google.com/android/repository/. */
export async function buildSdkRepository(cacheDir = defaultCacheDir): Promise<string> {
  const debian = await debianRoot(cacheDir);
  return cached(cacheDir, {
    name: "sdk",
    inputs: await sourcesOf("android", "sdk"),
    doing: "building the SDK archives",
    async build(target) {
      const [work, root] = [join(target, "work"), join(target, "work/root")];
      await buildTools(debian, work, target);
      await tree.layOutRoot(root);
      await tree.layOutSystem(debian, join(root, "system"), ["mount", "pidof", "sync"]);
      await rm(join(root, "system/bin/nsenter"));
      await tree.copySource("sdk/files/nsenter.sh", join(root, "system/bin/nsenter"));
      const images: RemotePackage[] = [];
      for (const image of systemImages) images.push(await buildImage(image, root, target));
      const tags = [...new Set(systemImages.map(({ tag }) => tag))];
      for (const tag of tags) {
        const listed = images.filter(({ image }) => image?.tag === tag);
        await put(join(target, "sys-img", tag, "sys-img2-3.xml"), imagesManifest(listed));
      }
      await put(join(target, "addons_list-5.xml"), siteList(tags));
      await rm(work, { recursive: true });
    },
  });
}
