// A build after one changed setting, against the same build from nothing.
import { randomBytes } from "node:crypto";
import type { AddressInfo } from "node:net";
import { $, fs, path } from "zx";
import { openDownloadStore } from "../../runtime/provision/download-store.ts";
import { sha256OfFile } from "../../schemas/hash.ts";
import { mirrorsFromEnvironment } from "../../schemas/mirrors.ts";
import { MIB } from "../../schemas/sizes.ts";
import { loadSpec } from "../../schemas/spec/load.ts";
import type { StageProgress } from "../build/progress.ts";
import { droidkiln } from "./command-line.ts";
import { ISO_BYTES, writeRepeated } from "./filler.ts";
import { filesIn, startMirror } from "./mirror.ts";
import type { Row, Rules } from "./row.ts";

// A rebuild needs an earlier build, and each build from nothing is one.
export const rules: Rules = { turns: 1, baselineFirst: true };

/** Writes the spec's ISO to `file`, and fills it up to `bytes` with what no reader looks at. */
async function writeIso(spec: string, file: string, bytes: number): Promise<void> {
  const { origin } = loadSpec(spec);
  if (!("iso" in origin)) throw new Error("This row needs a spec whose system is an ISO.");
  const store = openDownloadStore(`${file}.home`, mirrorsFromEnvironment());
  const [iso = ""] = "path" in origin.iso ? [origin.iso.path] : await store.fetchAll([origin.iso]);
  await writeRepeated(file, randomBytes(64 * MIB), bytes);
  await $`dd if=${iso} of=${file} bs=4M conv=notrunc status=none`;
}

const rebuild: Row = async function* ({ scratch, scale, spec }) {
  const inScratch = (name: string): string => path.join(scratch, name);
  const [iso, changing] = [inScratch("system.iso"), inScratch("spec.json")];
  await writeIso(spec, iso, Math.round(ISO_BYTES * scale));
  const server = await startMirror(filesIn(scratch), Infinity);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/system.iso`;
  const system = { iso: url, sha256: sha256OfFile(iso) };
  let turn = 0;
  const change = (): Promise<void> =>
    fs.writeJson(changing, { extends: spec, system, settings: { global: { turn: ++turn } } });

  const home = inScratch("home");
  /** Where the time of the last turn went. */
  const stageSeconds: Record<string, number> = {};
  try {
    await change();
    await droidkiln(home, "lock", changing);
    yield {
      name: "rebuild",
      unit: "s",
      async weigh(side) {
        await change();
        if (side === "baseline") await fs.remove(home);
        await $`sync --file-system ${scratch}`;
        const start = performance.now();
        const { stages } = await droidkiln<{ stages: StageProgress[] }>(home, "build", changing);
        const elapsed = (performance.now() - start) / 1000;
        const ran = stages.filter(({ status }) => status === "ran");
        if (!ran.some(({ stage }) => stage === "verification"))
          throw new Error("The build verified nothing.");
        for (const { stage, seconds = 0 } of ran) stageSeconds[`${side} ${stage}`] = seconds;
        return elapsed;
      },
      notes: () => ({ isoMegabytes: Math.round(fs.statSync(iso).size / 1e6), ...stageSeconds }),
    };
  } finally {
    server.close();
  }
};

export default rebuild;
