// Emulators that someone else started. Each describes itself in a file once its gRPC service is on.
import { existsSync } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, posix, win32 } from "node:path";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { AVD_PREFIX } from "../../client/avd-name.ts";
import type { Endpoint } from "../../engines/emulator/channel.ts";
import { parseDiscovery } from "../../engines/emulator/ini.ts";

const LARGEST_FILE = 64 * 1024;
const VEGA_PATH = /vega-virtual-device|[\\/]vvd[\\/](images|instances)[\\/]/;

export interface Emulator {
  /** As in avd:5554. */
  name: string;
  avd: string;
  pid: number;
  consolePort: number;
  isVega: boolean;
  /** A function, so that printing an emulator cannot show its token. */
  endpoint: () => Endpoint;
}

export interface Host {
  platform: string;
  env: NodeJS.ProcessEnv;
  home: string;
  uid?: number;
}

/** The emulator's own environment decided, which need not be ours, so its fallbacks count too. */
export function discoveryFolders({ platform, env, home, uid }: Host): string[] {
  const path = platform === "win32" ? win32 : posix;
  const below = (root: string | undefined, part: string): string =>
    root ? path.join(root, part) : "";
  const usual = {
    win32: [below(env.LOCALAPPDATA, "Temp")],
    darwin: [below(home, "Library/Caches/TemporaryItems")],
  }[platform] ?? [env.XDG_RUNTIME_DIR, `/run/user/${uid ?? ""}`];
  const homes = [env.ANDROID_PREFS_ROOT, env.ANDROID_SDK_HOME, home];
  const roots = [...usual, env.ANDROID_EMULATOR_HOME, ...homes.map((it) => below(it, ".android"))];
  return [...new Set(roots.map((root) => below(root, "avd/running")))].filter(Boolean);
}

function portOf(text = ""): number | undefined {
  return /^[1-9]\d{0,4}$/.test(text) && Number(text) < 2 ** 16 ? Number(text) : undefined;
}

/** Nothing for a file that is half written, or is not an emulator's. */
export function readEmulator(text: string, pid: number): Emulator | undefined {
  const values = parseDiscovery(text.replaceAll("\r\n", "\n"));
  const [port, consolePort] = [portOf(values.get("grpc.port")), portOf(values.get("port.serial"))];
  const token = values.get("grpc.token");
  if (!port || !consolePort || /[^!-~]/.test(token ?? "")) return undefined;
  const [, program = ""] = /^"(.*?)"/.exec(values.get("cmdline") ?? "") ?? [];
  const launcher = values.get("launcher.dir") ?? "";
  const isVega = VEGA_PATH.test([program, launcher, values.get("avd.dir")].join("\n"));
  // The program is EMULATOR/qemu/HOST/NAME. Older releases do not name the launcher's folder.
  const protoFiles = [launcher, join(dirname(program), "../..")]
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, "lib/emulator_controller.proto"));
  return {
    name: `${AVD_PREFIX}${consolePort}`,
    avd: values.get("avd.id") ?? values.get("avd.name") ?? "",
    ...{ pid, consolePort, isVega },
    endpoint: () => ({ port, token, isVega, protoFile: protoFiles.find(existsSync) }),
  };
}

/** A killed emulator leaves its file, and its number may since have gone to another user. */
function isOwnProcess(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function emulatorsIn(folder: string): Promise<(Emulator & { writtenAt: number })[]> {
  const read = async (name: string): Promise<(Emulator & { writtenAt: number })[]> => {
    const pid = Number(/^pid_([1-9]\d*)\.ini$/.exec(name)?.[1]);
    if (!pid || !isOwnProcess(pid)) return [];
    const file = await stat(join(folder, name));
    if (!file.isFile() || file.size > LARGEST_FILE) return [];
    const emulator = readEmulator(await readFile(join(folder, name), "utf8"), pid);
    return emulator ? [{ ...emulator, writtenAt: file.mtimeMs }] : [];
  };
  const names = await readdir(folder).catch(() => []);
  return (await Promise.all(names.map((name) => read(name).catch(() => [])))).flat();
}

/** droidkiln's own emulators write to folders of their own, so they are not among these. */
export async function listEmulators(): Promise<Emulator[]> {
  const { platform, env } = process;
  const folders = discoveryFolders({ platform, env, home: homedir(), uid: process.getuid?.() });
  const found = (await Promise.all(folders.map(emulatorsIn))).flat();
  const oldestFirst = found.sort((a, b) => a.writtenAt - b.writtenAt);
  const newest = new Map(oldestFirst.map((emulator) => [emulator.consolePort, emulator]));
  return [...newest.values()].sort((a, b) => a.consolePort - b.consolePort);
}

/** `name` is avd: and then a console port, or an AVD's name. */
export async function findEmulator(name: string): Promise<Emulator> {
  const all = await listEmulators();
  const [only, ...others] = all.filter((it) => [it.name, AVD_PREFIX + it.avd].includes(name));
  if (only && others.length === 0) return only;
  if (only) {
    const names = [only, ...others].map((it) => it.name).join(", ");
    throw new DroidkilnError("DEVICE_AMBIGUOUS", `${name} runs as ${names}.`, "Name one of those.");
  }
  const running = all.map((it) => ` ${it.name} (${it.avd}) has.`).join("");
  throw new DroidkilnError(
    "DEVICE_NOT_FOUND",
    `No emulator ${name} has gRPC on.${running}`,
    `If it runs, \`droidkiln enable-grpc -d ${AVD_PREFIX}CONSOLE_PORT\` turns it on. Vega needs that after each start.`,
  );
}

/** The console's port, which is all that is known of an emulator whose gRPC is off. */
export async function consolePortOf(name: string): Promise<number> {
  return portOf(name.slice(AVD_PREFIX.length)) ?? (await findEmulator(name)).consolePort;
}
