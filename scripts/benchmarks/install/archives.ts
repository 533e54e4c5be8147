import { deflateRawSync } from "node:zlib";
import { $, fs, path } from "zx";
import { diskLikeSample, writeRepeated } from "../filler.ts";

/** The archives of Android 15 with Google APIs: their real sizes, in made-up files. */
export const archives = [
  { name: "system-image", size: 1_738_815_903, largeFiles: 1, smallFiles: 20 },
  { name: "emulator", size: 334_378_080, largeFiles: 20, smallFiles: 400 },
  { name: "platform-tools", size: 9_054_187, largeFiles: 5, smallFiles: 10 },
];

/** Writes NAME.zip for each archive, and returns the unpacked files' checksums for `sha1sum -c`. */
export async function generateArchives(folder: string, scale: number): Promise<string> {
  const content = await diskLikeSample();
  const expansion = content.length / deflateRawSync(content).length;
  const inFolder = $({ cwd: folder });
  let checksums = "";
  for (const { name, size, largeFiles, smallFiles } of archives) {
    await fs.mkdirp(path.join(folder, name));
    for (let index = 0; index < largeFiles + smallFiles; index++) {
      const bytes =
        index < largeFiles ? Math.floor((size * scale * expansion) / largeFiles) : 16_384;
      await writeRepeated(path.join(folder, name, `file-${index}`), content, bytes);
    }
    checksums += (await inFolder`sha1sum ${name}/*`).stdout;
    await inFolder`zip -qrm ${name}.zip ${name}`;
  }
  return checksums;
}
