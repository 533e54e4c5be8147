import { randomBytes } from "node:crypto";
import { fs } from "zx";
import { MIB } from "../../schemas/sizes.ts";

/** Android-x86 9's, which is compressed already. */
export const ISO_BYTES = 965_738_496;

/** Seven parts machine code, two already compressed and one empty. It packs to about 45%. */
export async function diskLikeSample(): Promise<Buffer> {
  const program = await fs.readFile(process.execPath);
  const parts = Array.from({ length: 28 }, (_, index) => {
    const start = Math.floor(((program.length - MIB) * index) / 28);
    return [
      program.subarray(start, start + 0.7 * MIB),
      randomBytes(0.2 * MIB),
      Buffer.alloc(0.1 * MIB),
    ];
  });
  return Buffer.concat(parts.flat());
}

/** `content` must be longer than any compressor's window. */
export async function writeRepeated(path: string, content: Buffer, bytes: number): Promise<void> {
  const file = await fs.promises.open(path, "w");
  for (let left = bytes; left > 0; left -= content.length)
    await file.appendFile(content.subarray(0, left));
  await file.close();
}
