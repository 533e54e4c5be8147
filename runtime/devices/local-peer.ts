import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { endianness } from "node:os";
import { basename } from "node:path";
import { MARK_VARIABLE } from "../engines/emulator/processes.ts";

/** Programs that open connections for a guest or a container, under the id of the user who runs them. */
const RELAYS =
  /^(qemu-system|qemu-kvm|kvm$|emulator|netsimd|crosvm|VBox|VirtualBox|slirp4netns|pasta|passt|gvproxy|vpnkit|rootlesskit|com\.docker)/;
/** The kernel lists sockets in pieces, and can skip a row when others come and go. */
const READINGS = 3;

type Ends = Pick<Socket, "localAddress" | "localPort" | "remoteAddress" | "remotePort">;

/** As /proc/net/tcp spells it. In tcp6, an IPv4 address follows a prefix. */
function spell(address = "", port = 0): string {
  const bytes = Buffer.from(address.split(".").map(Number));
  const word = (endianness() === "LE" ? bytes.reverse() : bytes).toString("hex");
  return `${word}:${port.toString(16).padStart(4, "0")}`.toUpperCase();
}

const MAPPED_PREFIX = /^0{16}(FFFF0000|0000FFFF)/;

/** The other end of an IPv4 connection within this host, from the text of /proc/net/tcp and tcp6. */
export function findPeerSocket(
  tables: string,
  ends: Ends,
): { uid: number; inode: string } | undefined {
  const theirs = spell(ends.remoteAddress, ends.remotePort);
  const ours = spell(ends.localAddress, ends.localPort);
  for (const row of tables.split("\n")) {
    const [, from = "", to = "", , , , , uid, , inode = "0"] = row.trim().split(/\s+/);
    // A closed socket has no inode, and is listed as root's.
    if (inode === "0") continue;
    if (from.replace(MAPPED_PREFIX, "") === theirs && to.replace(MAPPED_PREFIX, "") === ours)
      return { uid: Number(uid), inode };
  }
  return undefined;
}

function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

/** Synchronous, because thousands of tiny reads are many times faster so. The newest come first. */
function holderOf(inode: string): number | undefined {
  const holds = (pid: number): boolean =>
    orElse(() => readdirSync(`/proc/${pid}/fd`), []).some(
      (fd) => orElse(() => readlinkSync(`/proc/${pid}/fd/${fd}`), "") === `socket:[${inode}]`,
    );
  return readdirSync("/proc").map(Number).filter(Boolean).reverse().find(holds);
}

function speaksForOthers(pid: number): boolean {
  const wordsOf = (file: string): string[] =>
    readFileSync(`/proc/${pid}/${file}`, "latin1").split(/[\0\n]/);
  const names = [wordsOf("comm")[0], wordsOf("cmdline")[0], readlinkSync(`/proc/${pid}/exe`)];
  return (
    names.some((name = "") => RELAYS.test(basename(name))) ||
    wordsOf("environ").some((entry) => entry.startsWith(`${MARK_VARIABLE}=`))
  );
}

/** Only Linux tells, and Android does not. */
export function canTellPeers(): boolean {
  return orElse(() => readFileSync("/proc/net/tcp").length > 0, false);
}

/** Why a connection from this host must not be served, or nothing. When in doubt, it is refused. */
export async function objectionTo(ends: Ends, onlyPid?: number): Promise<string | undefined> {
  let peer: ReturnType<typeof findPeerSocket>;
  for (let reading = 0; !peer && reading < READINGS; reading++) {
    const tables = ["tcp", "tcp6"].map((name) =>
      readFile(`/proc/net/${name}`, "latin1").catch(() => ""),
    );
    peer = findPeerSocket((await Promise.all(tables)).join("\n"), ends);
  }
  if (!peer) return "its owner cannot be told";
  if (peer.uid !== process.geteuid?.()) return `it comes from another user (uid ${peer.uid})`;
  const pid = holderOf(peer.inode);
  if (pid === undefined) return "its process cannot be told";
  if (orElse(() => speaksForOthers(pid), true))
    return `it comes from a guest or a container, through process ${pid}`;
  if (onlyPid !== undefined && pid !== onlyPid)
    return "this port is only for droidkiln's own adb server; --adb-port opens one for yours";
  return undefined;
}
