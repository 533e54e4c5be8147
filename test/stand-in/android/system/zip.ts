import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { inflateRawSync } from "node:zlib";

const END = { signature: "PK\x05\x06", size: 22, maxComment: 0xffff };
const [CENTRAL_HEADER, LOCAL_HEADER] = [46, 30];

/**
 * The names in a zip file, and the content of one entry. yauzl makes two calls to the disk for
 * each entry, which is too slow on an emulated CPU for the thousands in a real APK.
 */
export function readZip(file: string, wanted: string): { names: string[]; content?: Buffer } {
  const descriptor = openSync(file, "r");
  const read = (position: number, length: number) => {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
  };
  try {
    const most = END.size + END.maxComment;
    const tail = read(Math.max(0, fstatSync(descriptor).size - most), most);
    const end = tail.lastIndexOf(END.signature);
    if (end < 0) throw new Error("not a zip file");
    const directory = read(tail.readUInt32LE(end + 16), tail.readUInt32LE(end + 12));
    const names = [];
    let content: Buffer | undefined;
    for (let at = 0; at < directory.length;) {
      const nameEnd = at + CENTRAL_HEADER + directory.readUInt16LE(at + 28);
      const name = directory.toString("latin1", at + CENTRAL_HEADER, nameEnd);
      names.push(name);
      if (name === wanted) {
        const offset = directory.readUInt32LE(at + 42);
        const local = read(offset, LOCAL_HEADER);
        const start = offset + LOCAL_HEADER + local.readUInt16LE(26) + local.readUInt16LE(28);
        const stored = read(start, directory.readUInt32LE(at + 20));
        content = directory.readUInt16LE(at + 10) ? inflateRawSync(stored) : stored;
      }
      at = nameEnd + directory.readUInt16LE(at + 30) + directory.readUInt16LE(at + 32);
    }
    return { names, content };
  } finally {
    closeSync(descriptor);
  }
}
