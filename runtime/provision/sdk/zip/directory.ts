import { type Entry, openPromise } from "yauzl";
import { formatBytes } from "../../../../schemas/sizes.ts";
import { type EntryData, MAX_UNPACKED_BYTES } from "./entry-data.ts";

export interface DirectoryEntry extends Required<EntryData> {
  /** Relative, with no `..`, and without the archive's top folder. */
  path: string;
  kind: "file" | "folder" | "link";
  executable: boolean;
  modified: Date;
  crc32: number;
}

export const MAX_ENTRIES = 200_000;
const [TYPE_MASK, LINK_TYPE] = [0o170000, 0o120000];

function describe(entry: Entry, start: number): DirectoryEntry {
  if (entry.isEncrypted()) throw new Error(`${entry.fileName} is encrypted`);
  const mode = entry.externalFileAttributes >>> 16;
  const isLink = (mode & TYPE_MASK) === LINK_TYPE;
  return {
    // yauzl has refused absolute names, and those with `..`.
    path: entry.fileName
      .split("/")
      .filter((part) => part !== "" && part !== ".")
      .join("/"),
    kind: entry.fileName.endsWith("/") ? "folder" : isLink ? "link" : "file",
    executable: (mode & 0o111) !== 0,
    modified: entry.getLastModDate({ timezone: "UTC" }),
    start,
    method: entry.compressionMethod,
    compressedSize: entry.compressedSize,
    size: entry.uncompressedSize,
    crc32: entry.crc32,
  };
}

/** An SDK archive wraps its content in one folder, whose name means nothing. */
function withoutTopFolder(entries: DirectoryEntry[]): DirectoryEntry[] {
  const top = `${entries[0]?.path.split("/")[0] ?? ""}/`;
  const isInside = ({ path, kind }: DirectoryEntry): boolean =>
    (kind === "folder" ? `${path}/` : path).startsWith(top);
  if (!entries.every(isInside)) return entries;
  return entries.map((entry) => ({ ...entry, path: entry.path.slice(top.length) }));
}

/** The central directory, which alone says what an archive holds. */
export async function readDirectory(archive: string): Promise<DirectoryEntry[]> {
  const zip = await openPromise(archive, { autoClose: false });
  try {
    if (zip.entryCount > MAX_ENTRIES) throw new Error(`it has over ${MAX_ENTRIES} entries`);
    const entries: DirectoryEntry[] = [];
    for await (const entry of zip.eachEntry()) {
      const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
      entries.push(describe(entry, fileDataStart));
    }
    if (entries.reduce((sum, { size }) => sum + size, 0) > MAX_UNPACKED_BYTES) {
      throw new Error(`it unpacks to over ${formatBytes(MAX_UNPACKED_BYTES)}`);
    }
    return withoutTopFolder(entries);
  } finally {
    zip.close();
  }
}
