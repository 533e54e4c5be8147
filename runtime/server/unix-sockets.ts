import { once } from "node:events";
import { mkdtemp } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

const LONGEST_SOCKET_PATH = 107;

export function fitsSocket(folder: string, name: string): boolean {
  return Buffer.byteLength(join(folder, name)) <= LONGEST_SOCKET_PATH;
}

/** A new private folder, with a path short enough for a socket of that name. */
export function makeSocketFolder(name: string): Promise<string> {
  const prefix = "droidkiln-";
  const parent = fitsSocket(join(tmpdir(), `${prefix}XXXXXX`), name) ? tmpdir() : "/tmp";
  return mkdtemp(join(parent, prefix));
}

export async function dial(path: string): Promise<Socket> {
  const socket = connect(path);
  await once(socket, "connect");
  return socket;
}

export async function isListening(path: string): Promise<boolean> {
  return (await dial(path).catch(() => undefined))?.destroy() !== undefined;
}
