// Export and import, against tar with gzip.
import { randomBytes } from "node:crypto";
import { $, fs, glob, path } from "zx";
import { recordContents } from "../../runtime/provision/store/contents.ts";
import { MIB } from "../../schemas/sizes.ts";
import { droidkiln, type Built } from "./command-line.ts";
import { diskLikeSample, ISO_BYTES, writeRepeated } from "./filler.ts";
import type { Row, Rules } from "./row.ts";

export const rules: Rules = { turns: 1 };

/** A guess at /data after a first boot. */
const DATA_BYTES = 600 * MIB;

const exportAndImport: Row = async function* ({ scratch, scale, spec }) {
  const [image, work] = [path.join(scratch, "image"), path.join(scratch, "work")];
  await fs.copy(
    (await droidkiln<Built>(path.join(scratch, "home"), "build", spec)).location,
    image,
  );
  await writeRepeated(path.join(image, "system.iso"), randomBytes(64 * MIB), ISO_BYTES * scale);
  await writeRepeated(path.join(image, "data.1.qcow2"), await diskLikeSample(), DATA_BYTES * scale);
  await recordContents(image);
  const archive = path.join(work, "archive");
  const megabytes = { ours: 0, baseline: 0 };
  yield {
    name: "export",
    async reset() {
      await fs.emptyDir(work);
      await $`sync --file-system ${work}`;
    },
    async ours() {
      await droidkiln(work, "export", image, archive);
      await droidkiln(work, "import", archive);
    },
    async baseline() {
      await $`tar --sparse -czf ${archive} -C ${image} .`;
      await $`tar -xzf ${archive} -C ${work}`;
    },
    async check(side) {
      const [copy = "missing"] = await glob("**/data.1.qcow2", { cwd: work, absolute: true });
      await $`diff --recursive --brief --exclude=archive ${image} ${path.dirname(copy)}`;
      megabytes[side] = Math.round((await fs.stat(archive)).size / 1e6);
    },
    notes: () => ({ oursMegabytes: megabytes.ours, baselineMegabytes: megabytes.baseline }),
  };
};

export default exportAndImport;
