// A stage's output as one file. The system's own files, which are gigabytes, are only named in it.
import { lstat, readdir, readFile, realpath, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { stageOutput, type Claim } from "../../../schemas/stages.ts";
import { linkOrCopy, remove, writeJson } from "../../host/files.ts";
import { FINDINGS_FILE, type Findings } from "../stages/context.ts";
import { filesIn, isComplete } from "../store/contents.ts";
import { ensureOutput } from "../store/outputs.ts";
import { withScratch } from "../store/scratch.ts";
import { createArchive, extractArchive, strayEntry } from "../tar.ts";

const INDEX_FILE = "cache-entry.json";

interface Index {
  version: number;
  output: string;
  /** By path in the output: the path in the `android-sdk` stage, whose bytes its key fixes. */
  links: Record<string, string>;
}

async function systemFolderOf(home: string, folder: string): Promise<string> {
  const { stages } = JSON.parse(await readFile(join(folder, FINDINGS_FILE), "utf8")) as Findings;
  const key = stages?.find(({ stage }) => stage === "android-sdk")?.key ?? "";
  if (!/^\w+$/.test(key)) throw new Error("it names no system");
  return join(home, stageOutput("android-sdk", key));
}

async function inodesIn(folder: string): Promise<[number, string][]> {
  const names = await filesIn(folder);
  return Promise.all(names.map(async (name) => [(await lstat(join(folder, name))).ino, name]));
}

export async function packStage(home: string, output: string, file: string): Promise<void> {
  const folder = join(home, output);
  const system = await systemFolderOf(home, folder);
  const shared = new Map(system === folder ? [] : await inodesIn(system));
  const links: Index["links"] = {};
  for (const [inode, name] of await inodesIn(folder)) {
    const original = shared.get(inode);
    if (original !== undefined) links[name] = original;
  }
  const members = (await readdir(folder, { recursive: true, withFileTypes: true }))
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((name) => !Object.hasOwn(links, name));
  await withScratch(home, async (scratch) => {
    await writeJson(join(scratch, INDEX_FILE), { version: 1, output, links } satisfies Index);
    await writeFile(join(scratch, "members"), members.join("\0"));
    await createArchive(file, folder, [
      ...["--no-recursion", "--null", `--files-from=${join(scratch, "members")}`],
      ...[`--directory=${scratch}`, INDEX_FILE],
    ]);
  });
}

async function unpack(home: string, output: string, file: string, folder: string): Promise<void> {
  await extractArchive(file, folder);
  const index = JSON.parse(await readFile(join(folder, INDEX_FILE), "utf8")) as Index;
  await remove(join(folder, INDEX_FILE));
  if (index.version !== 1) throw new Error("a newer droidkiln wrote it");
  if (index.output !== output) throw new Error("it holds another stage");
  const links = Object.entries(index.links);
  const [root, system] = [await realpath(folder), await systemFolderOf(home, folder)];
  const originals = new Set(links.length > 0 ? await filesIn(system) : []);
  for (const [name, original] of links) {
    const isInside = `${await realpath(dirname(join(root, name)))}/`.startsWith(`${root}/`);
    const isTaken = await lstat(join(root, name)).then(Boolean, () => false);
    if (!isInside || isTaken || !originals.has(original)) throw new Error(`${name} leads astray`);
    await linkOrCopy(join(system, original), join(root, name));
  }
  const stray = await strayEntry(folder);
  if (stray) throw new Error(`${stray} leads astray`);
  if (!(await isComplete(folder))) throw new Error("it is not whole");
}

export async function restoreStage(home: string, claim: Claim, file: string): Promise<void> {
  await ensureOutput(home, claim, (folder) => unpack(home, claim.output, file, folder));
}
