import { readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { writeJson } from "../host/files.ts";
import type { RunnerOptions } from "./runner.ts";
import { RefTable, type SavedRefs } from "./ui/refs.ts";
import type { Screen } from "./ui/screen.ts";

interface Saved {
  version: number;
  refs: SavedRefs;
  shown?: Screen;
  /** The tree server's session. */
  session?: string;
}

/** Keeps refs in a file, so that one process can act on what another has observed. */
export function sharedThrough(file: string): NonNullable<RunnerOptions["aroundTurn"]> {
  let known = "";
  return async (memory, { server }, turn) => {
    const current = (): Saved => ({
      version: 1,
      refs: memory.refs.toJSON(),
      shown: memory.shown,
      session: server.session,
    });
    try {
      const saved = JSON.parse(readFileSync(file, "utf8")) as Saved;
      if (saved.version === 1 && JSON.stringify(saved) !== known) {
        memory.refs = new RefTable(saved.refs);
        memory.shown = saved.shown;
        server.session = saved.session;
        known = JSON.stringify(saved);
      }
    } catch {
      // Without the file, earlier refs are reported as stale, and observing makes new ones.
    }
    try {
      return await turn();
    } finally {
      const saved = current();
      if (JSON.stringify(saved) !== known) {
        known = JSON.stringify(saved);
        // It holds what the screen said.
        await mkdir(dirname(file), { recursive: true, mode: 0o700 });
        await writeJson(file, saved);
      }
    }
  };
}
