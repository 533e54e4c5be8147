import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import { findProgram } from "./find-program.ts";

/** In the order of looking: Termux has an apt-get too. */
const managers = {
  pkg: { install: ["install", "-y"] },
  "apt-get": { install: ["install", "-y", "--no-install-recommends"] },
  dnf: { install: ["install", "-y"] },
  pacman: { install: ["-S", "--needed", "--noconfirm"] },
};
export type Manager = keyof typeof managers;

/**
 * Maps a program, or the absolute path of a file, to its package: one name for Debian and Ubuntu,
 * or a name for each package manager.
 */
export type Needs = Record<string, string | Partial<Record<Manager, string>>>;

function everywhere(name: string): Record<Manager, string> {
  return { "apt-get": name, dnf: name, pacman: name, pkg: name };
}

export const qemuTargetPrograms: Needs = {
  "qemu-system-x86_64": {
    "apt-get": "qemu-system-x86",
    dnf: "qemu-system-x86-core",
    pacman: "qemu-system-x86",
    pkg: "qemu-system-x86-64-headless",
  },
  "qemu-img": { ...everywhere("qemu-img"), "apt-get": "qemu-utils", pkg: "qemu-utils" },
  mke2fs: everywhere("e2fsprogs"),
  flock: everywhere("util-linux"),
  setpriv: everywhere("util-linux"),
  tar: everywhere("tar"),
  zstd: everywhere("zstd"),
};

/** The part of `needs` that this machine lacks; empty if it has everything. */
export function missingPrograms(needs: Needs): Needs {
  const searchPath = `${process.env.PATH ?? ""}:/usr/sbin:/sbin`;
  const isPresent = (name: string): boolean =>
    isAbsolute(name) ? existsSync(name) : findProgram(name, searchPath) !== undefined;
  return Object.fromEntries(Object.entries(needs).filter(([name]) => !isPresent(name)));
}

function findManager(): Manager | undefined {
  // A proot login keeps Termux's programs on PATH, but its Node is built for Linux.
  if (process.platform === "android") return "pkg";
  return (["apt-get", "dnf", "pacman"] as const).find((manager) => findProgram(manager));
}

/** The commands to run in turn, or nothing if a package's name is not known for this system. */
function installSteps(missing: Needs): string[][] | undefined {
  const manager = findManager();
  if (!manager) return undefined;
  const names = Object.values(missing).map(
    (entry) => (typeof entry === "string" ? { "apt-get": entry } : entry)[manager],
  );
  if (!names.every((name) => name !== undefined)) return undefined;
  const sudo = manager === "pkg" || process.getuid?.() === 0 ? [] : ["sudo"];
  const install = [...sudo, manager, ...managers[manager].install, ...new Set(names)];
  return manager === "apt-get" ? [[...sudo, manager, "update"], install] : [install];
}

/** A line for the user to run, or nothing if the packages' names are not known for this system. */
export function installCommand(missing: Needs): string | undefined {
  return installSteps(missing)
    ?.map((step) => step.join(" "))
    .join(" && ");
}

async function maySudo(): Promise<boolean> {
  const { confirm } = await import("@clack/prompts");
  return (await confirm({ message: "Run that with sudo?", output: process.stderr })) === true;
}

async function succeeds([program = "", ...args]: string[]): Promise<boolean> {
  const child = spawn(program, args, { stdio: ["ignore", 2, 2], timeout: 3_600_000 });
  const [status] = (await once(child, "exit").catch(() => [1])) as [number | null];
  return status === 0;
}

/** Installs what is missing. On a terminal it asks before sudo; elsewhere sudo may not prompt. */
export async function installPackages(needs: Needs, say: (line: string) => void): Promise<void> {
  const missing = missingPrograms(needs);
  const names = Object.keys(missing).join(", ");
  if (names === "") return;
  const command = installCommand(missing);
  const failure = (cause: string): DroidkilnError =>
    new DroidkilnError(
      "PROGRAM_MISSING",
      `This machine lacks ${Object.keys(missingPrograms(needs)).join(", ")}, and ${cause}.`,
      command ? `Run \`${command}\`, then try again.` : "Install them, then try again.",
    );
  const steps = installSteps(missing);
  if (!steps || !command) throw failure("their packages are not known for this system");

  say(`This machine lacks ${names}. To install: ${command}`);
  const needsSudo = command.startsWith("sudo ");
  if (needsSudo && !findProgram("sudo")) throw failure("it has no sudo");
  if (needsSudo && process.stdin.isTTY && !(await maySudo())) throw failure("sudo was declined");
  const sudo = needsSudo ? ["sudo", ...(process.stdin.isTTY ? [] : ["--non-interactive"])] : [];
  for (const step of steps) {
    const words = step.slice(needsSudo ? 1 : 0);
    const done = await succeeds([...sudo, "env", "DEBIAN_FRONTEND=noninteractive", ...words]);
    // One stale source fails an update, while the packages may well come from another.
    if (!done && step === steps.at(-1)) throw failure("installing them failed");
  }
  if (Object.keys(missingPrograms(needs)).length > 0) throw failure("the packages did not help");
}
