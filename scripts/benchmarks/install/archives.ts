import { randomBytes } from "node:crypto";
import { deflateRawSync } from "node:zlib";
import { $, fs, path } from "zx";
import { MIB } from "../../../schemas/sizes.ts";

/** The archives of Android 15 with Google APIs: their real sizes, in made-up files. */
export const archives = [
  { name: "system-image", size: 1_738_815_903, largeFiles: 1, smallFiles: 20 },
  { name: "emulator", size: 334_378_080, largeFiles: 20, smallFiles: 400 },
  { name: "platform-tools", size: 9_054_187, largeFiles: 5, smallFiles: 10 },
];

/** Seven parts machine code, two already compressed and one empty. It packs to about 45%. */
async function sample(): Promise<Buffer> {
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

function* repeated(content: Buffer, bytes: number): Generator<Buffer> {
  for (let left = bytes; left > 0; left -= content.length) yield content.subarray(0, left);
}

/** Writes NAME.zip for each archive, and returns the unpacked files' checksums for `sha1sum -c`. */
export async function generateArchives(folder: string, scale: number): Promise<string> {
  const content = await sample();
  const expansion = content.length / deflateRawSync(content).length;
  const inFolder = $({ cwd: folder });
  let checksums = "";
  for (const { name, size, largeFiles, smallFiles } of archives) {
    await fs.mkdirp(path.join(folder, name));
    for (let index = 0; index < largeFiles + smallFiles; index++) {
      const bytes =
        index < largeFiles ? Math.floor((size * scale * expansion) / largeFiles) : 16_384;
      const file = await fs.promises.open(path.join(folder, name, `file-${index}`), "w");
      for (const chunk of repeated(content, bytes)) await file.appendFile(chunk);
      await file.close();
    }
    checksums += (await inFolder`sha1sum ${name}/*`).stdout;
    await inFolder`zip -qrm ${name}.zip ${name}`;
  }
  return checksums;
}
