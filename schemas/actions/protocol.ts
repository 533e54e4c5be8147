// What the HTTP API for actions, its clients and its description agree on.
import type { ActionName } from "../generated/actions.ts";

export const ACTIONS_PATH = "api/actions/";
/** With a file's id, this is both its name in arguments and results, and where it is fetched. */
export const FILES_PATH = "api/files/";
export const STREAM_TYPE = "application/x-ndjson";

/** What a browser's session may do. Everything else needs the token. */
export const sessionActions: readonly ActionName[] = [
  "back",
  "home",
  "recents",
  "rotate",
  "screenshot",
  "install",
];

/** docs/actions.md states these. */
export const actionLimits = {
  argumentBytes: 1024 ** 2,
  callsUnderWay: 64,
  /** Of all the uploads that wait for their action. */
  uploadBytes: 8 * 1024 ** 3,
  waitingFiles: 10_000,
  transferMs: 30 * 60_000,
  unclaimedMs: 30 * 60_000,
  mcpSessions: 32,
};

/** A name that is one harmless part of a path, on Windows too. */
export function plainFileName(path: string): string {
  const last = path.split(/[/\\]/).findLast(Boolean) ?? "";
  const name = Array.from(last.replace(/[^\p{L}\p{N}._ +@=-]/gu, "_"))
    .slice(-60)
    .join("")
    .replace(/^[. -]+|[. ]+$/g, "");
  return /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(name) ? `_${name}` : name || "file";
}

export function fileReference(id: string, name: string): string {
  return `${FILES_PATH}${id}_${encodeURIComponent(name)}`;
}

export function parseFileReference(text: string): { id: string; name: string } | undefined {
  const [, id, name] = /^api\/files\/([\da-f-]{36})_([^/?#]+)$/.exec(text) ?? [];
  return id && name ? { id, name: decodeFileName(name) } : undefined;
}

export function decodeFileName(encoded: string): string {
  return plainFileName(
    new URLSearchParams(`n=${encoded.replace(/[+&]/g, encodeURIComponent)}`).get("n") ?? "",
  );
}
