import { statSync } from "node:fs";
import { basename } from "node:path";
import { sha256OfFile } from "../schemas/hash.ts";
import type { SourceLocations } from "../schemas/stages.ts";
import { treeServerApks } from "../schemas/tree-server.ts";

/** The APKs that every first boot installs: their hashes, and where they are. */
export function treeServerFiles(): { inputs: { treeServer: string[] }; sources: SourceLocations } {
  const entries = treeServerApks().map(
    (path) =>
      [sha256OfFile(path), { path, name: basename(path), size: statSync(path).size }] as const,
  );
  return {
    inputs: { treeServer: entries.map(([sha256]) => sha256) },
    sources: Object.fromEntries(entries),
  };
}
