import { join } from "node:path";
import { readIfPresent } from "../host/files.ts";

/** What a server keeps in its state folder. */
export const stateFiles = {
  /** Held for as long as the server lives. */
  lock: "server.lock",
  token: "token",
  /** A `ServerRecord`. */
  server: "server.json",
  /** Says which image `machine` was derived from. */
  origin: "origin.json",
  machine: "machine",
  /** Uploads and downloads on their way. */
  transfers: "transfers",
  /** Logs, logcat and a screenshot of the latest failure. */
  evidence: "evidence",
};

/** Written once the server listens, and again as it ends. */
export interface ServerRecord {
  version: 1;
  pid: number;
  url: string;
  stoppedCleanly?: boolean;
}

export function readServerRecord(state: string): Promise<ServerRecord | undefined> {
  return readIfPresent(join(state, stateFiles.server));
}
