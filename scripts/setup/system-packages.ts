import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { DroidkilnError } from "../../schemas/errors.ts";
import { findProgram } from "./find-program.ts";
import { askForSudo, runInForeground } from "./terminal.ts";

const installArguments = {
  "apt-get": ["install", "-y", "--no-install-recommends"],
  dnf: ["install", "-y"],
  pacman: ["-S", "--needed", "--noconfirm"],
  pkg: ["install", "-y"],
};
type Manager = keyof typeof installArguments;

export interface Package extends Partial<Record<Manager, string>> {
  /** Services that Debian would start and leave listening, though we only want the program. */
  unwantedUnits?: string[];
}

/** Maps a program, or a file's absolute path, to its package. A bare name is Debian's. */
export type Needs = Record<string, string | Package>;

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
  const packages = Object.values(missing).map((entry): Package =>
    typeof entry === "string" ? { "apt-get": entry } : entry,
  );
  const names = packages.map((entry) => entry[manager]);
  if (!names.every((name) => name !== undefined)) return undefined;
  const install = [manager, ...installArguments[manager], ...new Set(names)];
  if (manager !== "apt-get") return [install];
  const units = findProgram("systemctl") ? packages.flatMap((p) => p.unwantedUnits ?? []) : [];
  const disable = units.length > 0 ? [["systemctl", "disable", "--now", ...units]] : [];
  return [[manager, "update"], install, ...disable];
}

function needsSudo(): boolean {
  return process.platform !== "android" && process.getuid?.() !== 0;
}

/** A line for the user to run, or nothing if the packages' names are not known for this system. */
export function installCommand(missing: Needs): string | undefined {
  return installSteps(missing)
    ?.map((step) => (needsSudo() ? "sudo " : "") + step.join(" "))
    .join(" && ");
}

/** Installs what is missing, and says so. */
export async function installPackages(needs: Needs, say: (line: string) => void): Promise<void> {
  const lacking = (): string => Object.keys(missingPrograms(needs)).join(", ");
  if (lacking() === "") return;
  const missing = missingPrograms(needs);
  const [steps, command] = [installSteps(missing), installCommand(missing)];
  const failure = (cause: string): DroidkilnError =>
    new DroidkilnError(
      "PROGRAM_MISSING",
      `This machine lacks ${lacking()}, and ${cause}.`,
      command ? `Run \`${command}\`, then try again.` : "Install them, then try again.",
    );
  if (!steps || !command) throw failure("no package is known for this system");

  say(`This machine lacks ${lacking()}. To install:\n  ${command}`);
  const sudo = needsSudo() ? await askForSudo("Run that with sudo?") : [];
  if (!sudo) throw failure("sudo is not available or was declined");
  const quiet = ["env", "DEBIAN_FRONTEND=noninteractive"];
  // Only the result counts: one stale source fails an update, yet the packages come from another.
  for (const step of steps) {
    await runInForeground([...sudo, ...quiet, ...step], {
      stdio: ["ignore", 2, 2],
      timeout: 3_600_000,
    });
  }
  if (lacking() !== "") throw failure("installing failed");
}
