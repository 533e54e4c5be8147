import { execFileSync, spawn } from "node:child_process";
import { chmodSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { environment, whenListening } from "../../android/system/adbd.ts";
import { type Adbd, ROOT } from "../../android/system/machine.ts";

const HOST_FILES = ["null", "zero", "random", "urandom", "tty", "ptmx"]
  .map((name) => `/dev/${name}`)
  .concat("/proc/uptime");
/** All that the shell user sees of /data. */
const SHELL_DATA = ["app", "local/tmp", "media"];

/**
 * Runs adbd on the host's CPU under proot, which needs neither privileges nor user namespaces.
 * `tools` is the emulator's lib64, and `folder` holds the guest's files in `root`.
 */
export class Sandbox {
  readonly root: string;

  constructor(
    private readonly tools: string,
    private readonly folder: string,
  ) {
    this.root = join(folder, "root");
  }

  /** Call this once the system image is unpacked. */
  prepare(): void {
    const { root, folder } = this;
    for (const path of ["dev/standin", "dev/pts"]) mkdirSync(join(root, path), { recursive: true });
    for (const path of HOST_FILES) writeFileSync(join(root, path), "");
    for (const path of SHELL_DATA) mkdirSync(join(folder, "shell-data", path), { recursive: true });
    for (const path of ["local", "."]) chmodSync(join(folder, "shell-data", path), 0o111);
    this.compile("client", "-static", join(root, "dev/standin/client"));
    this.compile("listen-here", "-shared", join(root, "dev/standin/listen-here.so"));
    this.compile("confine", "-static", join(folder, "confine"));
    this.compile("exit-kill", "-shared", join(folder, "exit-kill.so"));
  }

  startAdbd(uid: number): Promise<Adbd> {
    const { root, folder } = this;
    const socket = join(root, "dev/standin/adbd");
    const shellData = SHELL_DATA.map((path) => `${root}/data/${path}:/data/${path}`);
    const binds = uid === ROOT ? [] : [`${folder}/shell-data:/data`, ...shellData];
    const args = [
      uid === ROOT ? "root" : "shell",
      ...this.debian("proot", "--preload", join(folder, "exit-kill.so")),
      ...["-r", root, "-w", "/", ...(uid === ROOT ? [] : ["-i", `${uid}:${uid}`])],
      ...[...HOST_FILES, "/dev/pts", ...binds].flatMap((bind) => ["-b", bind]),
      ...["/system/bin/env", "-i", "LD_PRELOAD=/dev/standin/listen-here.so"],
      ...Object.entries(environment).map((pair) => pair.join("=")),
      "/system/bin/adbd",
    ];
    rmSync(socket, { force: true });
    const env = { PROOT_TMP_DIR: folder, PROOT_NO_SECCOMP: "1" };
    const child = spawn(join(folder, "confine"), args, { env, cwd: folder, stdio: "ignore" });
    return whenListening(child, { path: socket });
  }

  /** The command line for one of Debian's programs, whatever C library the host has. */
  private debian(program: string, ...options: string[]): string[] {
    const libraries = join(this.tools, "usr/lib/x86_64-linux-gnu");
    const loader = join(libraries, "ld-linux-x86-64.so.2");
    return [loader, "--library-path", libraries, ...options, join(this.tools, program)];
  }

  private compile(name: string, kind: string, output: string): void {
    const [loader = "", ...args] = this.debian("tcc");
    execFileSync(loader, [...args, "-nostdlib", kind, "-o", output, join(this.tools, `${name}.c`)]);
  }
}
