import { open, type FileHandle } from "node:fs/promises";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { MIB } from "../../../schemas/sizes.ts";

// Offsets are those of ECMA-119. Only the root folder is read, by its plain names.
const SECTOR = 2048;
const FIRST_DESCRIPTOR = 16;
const ROOT_RECORD = 156;
const NAME_LENGTH = 32;
const LARGEST_FILE = 512 * MIB;

interface Extent {
  start: number;
  size: number;
}

function unusable(cause: string): DroidkilnError {
  return new DroidkilnError(
    "ISO_UNUSABLE",
    `The system ISO ${cause}.`,
    "Use an Android-x86 or BlissOS ISO, which has `kernel` and `initrd.img` in its root.",
  );
}

function extentOf(record: Buffer): Extent {
  return { start: record.readUInt32LE(2) * SECTOR, size: record.readUInt32LE(10) };
}

async function read(iso: FileHandle, { start, size }: Extent): Promise<Buffer> {
  if (size > LARGEST_FILE) throw unusable("has a boot file of over 512 MiB");
  const { buffer, bytesRead } = await iso.read(Buffer.alloc(size), 0, size, start);
  if (bytesRead < size) throw unusable("is cut short, or is no ISO 9660 image");
  return buffer;
}

async function listRoot(iso: FileHandle): Promise<Map<string, Extent>> {
  const descriptor = await read(iso, { start: FIRST_DESCRIPTOR * SECTOR, size: SECTOR });
  if (descriptor.toString("latin1", 0, 6) !== "\x01CD001") throw unusable("is no ISO 9660 image");
  const folder = await read(iso, extentOf(descriptor.subarray(ROOT_RECORD)));
  const files = new Map<string, Extent>();
  for (let offset = 0; offset < folder.length;) {
    const record = folder.subarray(offset, offset + folder.readUInt8(offset));
    if (record.length <= NAME_LENGTH) {
      // Records never cross a sector, so the rest of this one is padding.
      offset += SECTOR - (offset % SECTOR);
      continue;
    }
    const name = record.toString(
      "latin1",
      NAME_LENGTH + 1,
      NAME_LENGTH + 1 + record.readUInt8(NAME_LENGTH),
    );
    files.set(name.replace(/\.?(;\d+)?$/, "").toLowerCase(), extentOf(record));
    offset += record.length;
  }
  return files;
}

export async function readBootFiles(path: string): Promise<{ kernel: Buffer; initrd: Buffer }> {
  const iso = await open(path);
  try {
    const files = await listRoot(iso);
    if (!["system.sfs", "system.efs", "system.img", "system"].some((name) => files.has(name))) {
      throw unusable("holds no Android system (system.sfs, system.efs or system.img)");
    }
    const readFile = (name: string): Promise<Buffer> => {
      const extent = files.get(name);
      if (!extent) throw unusable(`has no ${name}`);
      return read(iso, extent);
    };
    return { kernel: await readFile("kernel"), initrd: await readFile("initrd.img") };
  } finally {
    await iso.close();
  }
}
