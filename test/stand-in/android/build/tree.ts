import { build } from "esbuild";
import { cp, mkdir, readFile, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { commands } from "../commands/index.ts";
import { sourcePath } from "./cache.ts";
import { copyProgram, LIBRARIES, put } from "./debian.ts";

/** The commands of Android's toybox that Debian's has too. */
const TOYBOX =
  `base64 basename cat chgrp chmod chown cmp comm cp cpio cut date df dirname dmesg du echo
  egrep env false fgrep find flock free fsync grep groups head hostname id ifconfig kill ln losetup ls
  md5sum mkdir mkfifo mktemp mount mountpoint mv nc netstat nice nohup nproc nsenter od pgrep pidof ping
  printenv printf ps pwd readlink realpath rm rmdir sed seq setsid sha1sum sha256sum sleep sort split
  stat sync tac tail tar tee test timeout touch true truncate umount uname uniq uptime usleep wc which
  whoami xargs xxd yes zcat`.split(/\s+/);
/** And those that it lacks. */
const BUSYBOX = ["awk", "dd", "diff", "expr", "gzip", "tr"];

const USERS = { root: 0, system: 1000, media_rw: 1023, shell: 2000 };
const RELEASES: Record<number, string> = { 28: "9", 30: "11", 33: "13", 35: "15", 36: "16" };

export async function link(root: string, links: Record<string, string>): Promise<void> {
  for (const [path, target] of Object.entries(links)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await symlink(target, join(root, path));
  }
}

export async function makeFolders(root: string, folders: string[]): Promise<void> {
  for (const folder of folders) await mkdir(join(root, folder), { recursive: true });
}

export async function copySource(source: string, file: string): Promise<void> {
  await put(file, await readFile(sourcePath(source)), 0o755);
}

export async function copyFont(debian: string, file: string): Promise<void> {
  const font = await readFile(join(debian, "usr/share/consolefonts/Lat15-TerminusBold16.psf.gz"));
  await put(file, gunzipSync(font));
}

export async function addCertificates(folder: string): Promise<void> {
  await put(join(folder, "00000000.0"), "This stands for the system's own CAs.\n");
}

export const iniText = (values: Record<string, string | number>): string =>
  Object.entries(values)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");

export function buildProperties(api: number, product: string, type = "userdebug") {
  const release = RELEASES[api] ?? String(api);
  return {
    "ro.build.id": "STANDIN",
    "ro.build.display.id": "droidkiln stand-in, not Android",
    "ro.build.fingerprint": `droidkiln/${product}/x86_64:${release}/STANDIN/1:${type}/test-keys`,
    "ro.build.type": type,
    "ro.build.tags": "test-keys",
    "ro.build.version.codename": "REL",
    "ro.build.version.incremental": 1,
    "ro.build.version.release": release,
    "ro.build.version.sdk": api,
    "ro.product.brand": "droidkiln",
    "ro.product.cpu.abi": "x86_64",
    "ro.product.device": "x86_64",
    "ro.product.locale": "en-US",
    "ro.product.manufacturer": "droidkiln",
    "ro.product.model": "Stand-in",
    "ro.product.name": product,
    "pm.dexopt.bg-dexopt": "speed-profile",
    "pm.dexopt.boot": "verify",
    "pm.dexopt.first-boot": "quicken",
    "pm.dexopt.install": "speed-profile",
  };
}

/** Android's root folder, less /system. Debian's programs find their libraries through /usr. */
export async function layOutRoot(root: string): Promise<void> {
  await makeFolders(root, ["data", "dev", "mnt", "proc", "sys", "system"]);
  await link(root, {
    bin: "system/bin",
    etc: "system/etc",
    usr: "system/usr",
    vendor: "system/vendor",
    sdcard: "storage/self/primary",
    "storage/self/primary": "../emulated/0",
    "storage/emulated": "../data/media",
    "lib64/ld-linux-x86-64.so.2": `../${LIBRARIES}/ld-linux-x86-64.so.2`,
  });
}

/** /system. The names in `served` go to the system server, beside the Android commands. */
export async function layOutSystem(debian: string, system: string, served: string[] = []) {
  const programs = {
    adbd: "usr/lib/android-sdk/platform-tools/adbd",
    sh: "usr/bin/mksh-static",
    toybox: "usr/bin/toybox",
    busybox: "usr/bin/busybox",
  };
  for (const [name, program] of Object.entries(programs)) {
    await copyProgram(debian, program, join(system, "bin", name), system);
  }
  const linksTo = (target: string, names: string[]) => names.map((name) => [`bin/${name}`, target]);
  await link(system, {
    ...Object.fromEntries([
      ...linksTo("toybox", TOYBOX),
      ...linksTo("busybox", BUSYBOX),
      ...linksTo("../../dev/standin/client", [...Object.keys(commands), "remount", ...served]),
    ]),
    "etc/localtime": "../../dev/standin/localtime",
  });
  await copySource("android/su.sh", join(system, "xbin/su"));
  const users = Object.entries(USERS);
  await put(
    join(system, "etc/passwd"),
    users.map(([n, id]) => `${n}:x:${id}:${id}::/:/bin/sh\n`).join(""),
  );
  await put(join(system, "etc/group"), users.map(([name, id]) => `${name}:x:${id}:\n`).join(""));
  await put(join(system, "etc/hosts"), "127.0.0.1 localhost\n");
  await addCertificates(join(system, "etc/security/cacerts"));
  await makeFolders(system, ["vendor"]);
  await copyFont(debian, join(system, "fonts/console.psf"));
  const zones = "usr/share/zoneinfo";
  await cp(join(debian, zones), join(system, zones), { recursive: true, verbatimSymlinks: true });
}

/** One CommonJS file, from an entry point below test/stand-in. */
export async function bundle(entry: string, outfile: string): Promise<void> {
  const entryPoints = [sourcePath(entry)];
  await build({
    entryPoints,
    outfile,
    bundle: true,
    platform: "node",
    target: "node20",
    logLevel: "error",
  });
}
