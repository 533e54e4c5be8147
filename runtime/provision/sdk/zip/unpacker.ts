import { link, mkdir, open, readFile, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { codeOf, DroidkilnError, messageOf } from "../../../../schemas/errors.ts";
import { withoutSecrets } from "../../../../schemas/mirrors.ts";
import type { Unpacker } from "../../downloads/job.ts";
import { type GrowingFile, readAt } from "../../downloads/partial-file.ts";
import { type DirectoryEntry, MAX_ENTRIES, readDirectory } from "./directory.ts";
import { type EntryData, type Extracted, extractData } from "./entry-data.ts";
import { findNextHeader, readLocalHeader } from "./local-headers.ts";

const MAX_LINK_BYTES = 4096;
/** The file system commits these together. One by one, each would wait for the disk. */
const FLUSHES_AT_ONCE = 16;
/** Faults of this machine. Any other is the archive's. */
const HOST_ERRORS = ["ENOSPC", "EDQUOT", "EIO", "EROFS", "EACCES", "EMFILE"];

/**
 * `..` may only lead a target, and only as far as the tree's root. Further on it could follow
 * another link out.
 */
function staysInside(path: string, target: string): boolean {
  const parts = target.split("/").filter((part) => part !== "." && part !== "");
  const ups = parts.lastIndexOf("..") + 1;
  const leads = parts.slice(0, ups).every((part) => part === "..");
  return !target.startsWith("/") && leads && ups < path.split("/").length;
}

function isSame(found: Extracted, entry: DirectoryEntry): boolean {
  return found.size === entry.size && found.crc32 === entry.crc32;
}

/**
 * Inflates entries while the archive downloads, into files named only by their offset. Names,
 * modes and links come later from the central directory, once the checksum holds. Whatever the
 * preview missed or got wrong is extracted then.
 */
export class ZipUnpacker implements Unpacker {
  private readonly previewed = new Map<number, Extracted>();

  constructor(
    private readonly scratch: string,
    private readonly url: string,
  ) {}

  async preview(archive: GrowingFile): Promise<void> {
    try {
      let entry = await readLocalHeader(archive, 0);
      while (entry && this.previewed.size < MAX_ENTRIES) {
        const extracted = await extractData(archive, entry, this.contentOf(entry));
        this.previewed.set(entry.start, extracted);
        const next = await findNextHeader(archive, entry.start + extracted.compressedSize);
        entry = await readLocalHeader(archive, next);
      }
    } catch {
      // If the fault is in the verified archive too, `finish` meets it and reports it.
    }
  }

  async finish(archive: string, usePreview: boolean): Promise<string> {
    if (!usePreview) this.previewed.clear();
    const tree = join(this.scratch, "tree");
    const file = await open(archive);
    const reader: GrowingFile = { read: (position, into) => readAt(file, position, into) };
    try {
      const entries = await readDirectory(archive);
      // With every folder made first, no link can stand in the path of another entry.
      const folders = entries.map(({ kind, path }) => (kind === "folder" ? path : dirname(path)));
      for (const folder of new Set([".", ...folders])) {
        await mkdir(join(tree, folder), { recursive: true });
      }
      for (const entry of entries) {
        if (entry.kind !== "folder") await this.place(reader, entry, join(tree, entry.path));
      }
      const files = entries.filter(({ kind }) => kind === "file");
      await pLimit(FLUSHES_AT_ONCE).map(files, (entry) => seal(join(tree, entry.path), entry));
      return tree;
    } catch (error) {
      if (HOST_ERRORS.includes(codeOf(error) ?? "")) throw error;
      throw new DroidkilnError(
        "ARCHIVE_INVALID",
        `${withoutSecrets(this.url)} matches its checksum but cannot be unpacked: ${messageOf(error)}`,
        "The manifest that it was locked from lists a bad file. Check any mirror, then run `droidkiln lock` again.",
      );
    } finally {
      await file.close();
    }
  }

  private contentOf({ start }: EntryData): string {
    return join(this.scratch, String(start));
  }

  private async place(archive: GrowingFile, entry: DirectoryEntry, target: string): Promise<void> {
    const content = this.contentOf(entry);
    const previewed = this.previewed.get(entry.start);
    this.previewed.delete(entry.start);
    if (!previewed || !isSame(previewed, entry)) {
      const extracted = await extractData(archive, entry, content);
      if (!isSame(extracted, entry)) throw new Error(`${entry.path} is damaged`);
    }
    if (entry.kind === "link") {
      const to = entry.size < MAX_LINK_BYTES ? await readFile(content, "utf8") : "/";
      if (!staysInside(entry.path, to)) throw new Error(`the link ${entry.path} leaves its folder`);
      await symlink(to, target);
    } else {
      // Unlike a rename, this refuses a name that occurs twice.
      await link(content, target);
    }
    await rm(content);
  }
}

/** Read-only, because every SDK that has the package shares this one file. */
async function seal(path: string, { executable, modified }: DirectoryEntry): Promise<void> {
  const file = await open(path);
  try {
    await file.chmod(executable ? 0o555 : 0o444);
    await file.utimes(modified, modified);
    await file.datasync();
  } finally {
    await file.close();
  }
}
