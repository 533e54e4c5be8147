import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../errors.ts";
import { suggest } from "../nearest.ts";
import { shortPath, type Path } from "./problems.ts";
import type { SpecReader } from "./reader.ts";

/** Where a file of the build comes from. */
export type Source = ({ url: string; size?: number } | { path: string }) & { sha256?: string };

interface Signature {
  offset: number;
  text: string;
  /** Follows "which is not". */
  description: string;
}

export const signatures = {
  apk: { offset: 0, text: "PK\x03\x04", description: "an APK" },
  iso: { offset: 32769, text: "CD001", description: "an ISO image" },
  squashfs: { offset: 0, text: "hsqs", description: "a squashfs image" },
} satisfies Record<string, Signature>;

const MOST_FILES_IN_A_FOLDER = 10_000;

export const isUrl = (text: string): boolean => /^https?:\/\//i.test(text);

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** Relative paths, sorted, so that a key does not depend on the file system's order. */
export function filesUnder(reader: SpecReader, at: Path, folder: string): string[] {
  const files: string[] = [];
  // The limit ends the walk, so a huge tree or links in a circle are refused at once.
  const folders = [""];
  for (const parent of folders) {
    for (const name of readdirSync(join(folder, parent))) {
      const found = isFolder(join(folder, parent, name)) ? folders : files;
      if (found.push(join(parent, name)) <= MOST_FILES_IN_A_FOLDER) continue;
      reader.refuse(at, `names a folder of more than ${MOST_FILES_IN_A_FOLDER} files or folders.`);
      return [];
    }
  }
  return files.sort();
}

/** What is wrong with a local file, as a clause that follows its name. */
function flawOf(path: string, signature?: Signature): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) {
    const siblings = isFolder(dirname(path)) ? readdirSync(dirname(path)) : [];
    const alike = siblings.filter((name) => name.slice(-3) === path.slice(-3));
    return `which does not exist.${suggest(basename(path), alike)}`;
  }
  if (!stats.isFile()) return "which is not a file.";
  const file = openSync(path, "r");
  const start = Buffer.alloc(signature?.text.length ?? 0);
  readSync(file, start, 0, start.length, signature?.offset ?? 0);
  closeSync(file);
  return !signature || start.toString("latin1") === signature.text
    ? undefined
    : `which is not ${signature.description}.`;
}

export function localSource(
  reader: SpecReader,
  at: Path,
  path: string,
  signature?: Signature,
): Source {
  let flaw: string | undefined;
  try {
    flaw = flawOf(path, signature);
  } catch (error) {
    flaw = `which cannot be read: ${messageOf(error)}.`;
  }
  if (flaw) reader.refuse(at, `names ${shortPath(path)}, ${flaw}`);
  return { path };
}

/** Interprets a path or URL of the spec. */
export function sourceAt(
  reader: SpecReader,
  at: Path,
  written: string,
  { sha256, signature }: { sha256?: string; signature?: Signature } = {},
): Source {
  const checksum = sha256 === undefined ? {} : { sha256: sha256.toLowerCase() };
  if (!isUrl(written))
    return { ...localSource(reader, at, reader.hostPath(at, written), signature), ...checksum };
  const url = URL.parse(written);
  if (!url) reader.refuse(at, "is not a valid URL.");
  else if (url.username || url.password) {
    reader.refuse(
      at,
      "holds a user name or password, which the lock would publish. Put them in a mirror's URL.",
    );
  }
  return { url: url?.href ?? written, ...checksum };
}
