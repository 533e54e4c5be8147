import { mkdir, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { ConnectionRequest } from "../../schemas/fleet-host.ts";
import { connectionFileOf } from "../../schemas/fleet.ts";
import { remove } from "../host/files.ts";
import { writeToken } from "../server/token.ts";

const kinds = ["lease", "watch", "generation"] as const;

export async function writeConnection(request: ConnectionRequest): Promise<void> {
  for (const kind of kinds) {
    const file = connectionFileOf(request.home, request.fleet, kind);
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeToken(file, request[kind]);
  }
}

/** Leaves the files of another stack's fleet that has since taken the name. */
export async function removeConnection(request: ConnectionRequest): Promise<void> {
  for (const kind of kinds) {
    const file = connectionFileOf(request.home, request.fleet, kind);
    if ((await readFile(file, "utf8").catch(() => "")).trim() === request[kind]) await remove(file);
  }
}
