// The commands that look through a home's images.
import { fs, path } from "zx";
import { linkTree, writeJson } from "../../../runtime/host/files.ts";
import { MANIFEST_FILE, readManifest } from "../../../runtime/provision/images.ts";
import { addClaim } from "../../../runtime/provision/store/claims.ts";
import { recordContents } from "../../../runtime/provision/store/contents.ts";
import { imageOutput } from "../../../schemas/stages.ts";
import { times, type Case } from "./case.ts";

const USUAL_IMAGES = 10;
/** Each built image comes with a claim for each of its stages. */
const STAGES = 6;
/** What two builds from one first boot do not share. */
const OWN_LAYERS = ["data.2.qcow2", "warm/data.qcow2"];

const idOf = (index: number): string => `copy-${String(index).padStart(12, "0")}`;

/** A home as `count` builds would leave it, made of links to one image. */
async function fillHome(home: string, image: string, count: number): Promise<void> {
  const manifest = readManifest(image);
  for (const id of times(count, idOf)) {
    const folder = path.join(home, imageOutput(id));
    await linkTree(image, folder);
    for (const layer of OWN_LAYERS.filter((name) => fs.existsSync(path.join(image, name)))) {
      await fs.remove(path.join(folder, layer));
      await fs.copy(path.join(image, layer), path.join(folder, layer));
    }
    await writeJson(path.join(folder, MANIFEST_FILE), { ...manifest, id });
    await recordContents(folder);
    const stages = times(STAGES, (stage) => `stages/${stage}-${id}`);
    for (const stage of stages) await fs.mkdirp(path.join(home, stage));
    for (const output of [...stages, imageOutput(id)])
      await addClaim(home, { version: 1, output, token: "00000000", owner: `stack:${id}` });
  }
}

export function imageCases(scratch: string, image: string): Case[] {
  const caseOf = (name: string, args: (ids: string[]) => string[], prints = idOf): Case => ({
    name: `${name}, images`,
    usual: USUAL_IMAGES,
    async prepare(count) {
      const home = path.join(scratch, `images-${count}`);
      if (!fs.existsSync(home)) await fillHome(home, image, count);
      return { home, args: args(times(count, idOf)), prints: prints(count) };
    },
  });
  return [
    caseOf("images", () => ["images"]),
    caseOf("sbom", (ids) => ["sbom", ...ids.slice(-1)]),
    caseOf(
      "doctor",
      () => ["doctor"],
      (count) => `${count} checked`,
    ),
    caseOf(
      "prune",
      () => ["prune"],
      () => "freed",
    ),
    caseOf("prune --dry-run IMAGE...", (ids) => ["prune", "--dry-run", ...ids]),
  ];
}
