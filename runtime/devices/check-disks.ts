import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { messageOf } from "../../schemas/errors.ts";
import { machineFiles } from "../engines/machine-files.ts";
import { dataLayers } from "../engines/qemu/disks.ts";
import { namesIn } from "../host/files.ts";
import { run } from "../host/run.ts";
import { filesIn, isComplete } from "../provision/store/contents.ts";
import { stateFiles } from "../server/state-files.ts";
import { driverOf } from "./drivers.ts";
import { listDevices } from "./registry.ts";

export interface DiskReport {
  checked: number;
  /** Each names an image or a device, and what is wrong with it. */
  problems: string[];
}

/** Leaked clusters, which a killed QEMU leaves, waste a little space and harm nothing. */
async function layerProblem(folder: string, layer: string): Promise<string | undefined> {
  const disk = { driver: "qcow2", file: { driver: "file", filename: layer }, backing: null };
  return run("qemu-img", ["check", `json:${JSON.stringify(disk)}`], {
    cwd: folder,
    timeoutMs: 600_000,
  }).then(
    () => undefined,
    (error: unknown) => {
      const cause = messageOf(error);
      const onlyLeaks = /leaked cluster/i.test(cause) && !/ERROR|corrupt/.test(cause);
      return onlyLeaks ? undefined : `${layer} is damaged: ${cause.split("\n")[0] ?? ""}`;
    },
  );
}

/** By file. Images that were built from one first boot share its layers. */
type Verdicts = Map<string, Promise<string | undefined>>;

async function imageProblem(folder: string, verdicts: Verdicts): Promise<string | undefined> {
  if (!(await isComplete(folder))) return "a file is missing, or has another size";
  for (const layer of (await filesIn(folder)).filter((name) =>
    /^(warm\/)?data\.[\d.]*qcow2$/.test(name),
  )) {
    const { dev, ino } = await stat(join(folder, layer), { bigint: true });
    const file = `${dev}:${ino}`;
    if (!verdicts.has(file)) verdicts.set(file, layerProblem(folder, layer));
    const problem = await verdicts.get(file);
    if (problem) return problem;
  }
  return undefined;
}

async function deviceProblem(folder: string, isRunning: boolean): Promise<string | undefined> {
  const lasting = (await namesIn(folder)).filter((name) => name !== machineFiles.warm);
  const lost = lasting.find((name) => !existsSync(join(folder, name)));
  if (lost) return `its image's ${lost} is gone`;
  // The other layers are the image's, and one that is being written cannot be judged.
  const top = (await dataLayers(folder)).at(-1);
  return top && !isRunning ? layerProblem(folder, top) : undefined;
}

/** Checks the disks in a home, and changes none. Those in Docker are Docker's. */
export async function checkDisks(home: string): Promise<DiskReport> {
  const verdicts: Verdicts = new Map();
  const found = new Map<string, string | undefined>(
    await pLimit(availableParallelism()).map(await namesIn(join(home, "images")), async (id) => {
      return [`image ${id}`, await imageProblem(join(home, "images", id), verdicts)] as const;
    }),
  );
  for (const device of await listDevices(home)) {
    const folder = join(device.folder, "state", stateFiles.machine);
    if (!existsSync(folder)) continue;
    found.set(
      `device ${device.name}`,
      await deviceProblem(folder, await driverOf(device).isAlive(device)),
    );
  }
  const problems = [...found].flatMap(([owner, problem]) =>
    problem ? `${owner}: ${problem}` : [],
  );
  return { checked: found.size, problems };
}
