import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { DroidkilnError, withRoomHint } from "../../../schemas/errors.ts";
import { formatDuration } from "../../../schemas/sizes.ts";
import {
  stageKey,
  stageOutput,
  type StageDefinition,
  type StageKind,
  type StageRequest,
} from "../../../schemas/stages.ts";
import { createMachine } from "../../engines/machine-folder.ts";
import { remove, writeJson } from "../../host/files.ts";
import { openDownloadStore } from "../download-store.ts";
import { isComplete } from "../store/contents.ts";
import { ensureOutput } from "../store/outputs.ts";
import { sweepUploads } from "../store/scratch.ts";
import { androidSdk } from "./android-sdk.ts";
import { FINDINGS_FILE, type Findings, type Stage } from "./context.ts";
import { customization } from "./customization.ts";
import { firstBoot } from "./first-boot.ts";
import { snapshot } from "./snapshot.ts";
import { gatherSources, labelOf } from "./sources.ts";
import { verification } from "./verification.ts";

const targetsOwn = (): never => {
  throw new Error("This stage needs a DockerHost or a VmHost.");
};

const stages: { [K in StageKind]: Stage<K> } = {
  "system-packages": targetsOwn,
  "android-sdk": androidSdk,
  "virtual-device": async ({ machine }, { outputOf, folder }) => {
    await createMachine(machine, outputOf("android-sdk"), folder);
    return {};
  },
  // The device server brings the viewer and starts what it needs, so a bundle records only the choice.
  "display-stack": ({ display }) => Promise.resolve({ display }),
  "first-boot": firstBoot,
  customization,
  snapshot,
  verification,
  push: targetsOwn,
  installation: targetsOwn,
};

function sumOf(all: Findings[]): Findings {
  const add = (sum: Findings, next: Findings): Findings => ({
    ...sum,
    ...next,
    sources: { ...sum.sources, ...next.sources },
    stages: [...(sum.stages ?? []), ...(next.stages ?? [])],
  });
  return all.reduce(add, {});
}

async function findingsBefore(
  { needs }: StageDefinition,
  outputOf: (kind: StageKind) => string,
): Promise<Findings> {
  const read = async (folder: string): Promise<Findings> => {
    if (!(await isComplete(folder))) {
      throw new DroidkilnError(
        "STAGE_MISSING",
        `${folder} was removed or changed during the build.`,
        "Build again.",
      );
    }
    return JSON.parse(await readFile(join(folder, FINDINGS_FILE), "utf8")) as Findings;
  };
  return sumOf(await Promise.all((Object.keys(needs) as StageKind[]).map(outputOf).map(read)));
}

async function make<K extends StageKind>(
  home: string,
  request: StageRequest<K>,
  folder: string,
  report: (line: string) => void,
): Promise<void> {
  const start = performance.now() - (request.performed?.elapsedMs ?? 0);
  const { stage, output } = request.claim;
  const key = stageKey(stage);
  const outputOf = (kind: StageKind): string =>
    join(home, stageOutput(kind, stage.needs[kind] ?? ""));
  const findings = await findingsBefore(stage, outputOf);
  const downloads = openDownloadStore(home, request.mirrors, report);
  const sources = await gatherSources(request.sources, downloads);
  const evidenceFolder = join(home, "failures", basename(output));
  await remove(evidenceFolder);
  const context = {
    home,
    key,
    folder,
    outputOf,
    findings,
    sources,
    downloads,
    evidenceFolder,
    report,
  };
  const found =
    request.performed?.findings ??
    (await stages[stage.kind](stage.inputs, {
      ...context,
      bootTimeoutMs: request.bootTimeoutMs,
    }));

  const elapsed = performance.now() - start;
  const labels = Object.entries(request.sources).map(
    ([sha256, location]) => [sha256, labelOf(location)] as const,
  );
  const own = {
    ...found,
    sources: Object.fromEntries(labels),
    stages: [{ stage: stage.kind, key, seconds: Math.round(elapsed) / 1000 }],
  };
  if (stage.kind === "verification") await remove(join(folder, FINDINGS_FILE));
  else await writeJson(join(folder, FINDINGS_FILE), sumOf([findings, own]));
  report(`done in ${formatDuration(elapsed)}`);
}

/** Makes a stage's output unless it exists, and claims it. Safe to run again, and beside another build. */
export async function runStage(
  home: string,
  request: StageRequest,
  report: (line: string) => void,
): Promise<void> {
  const onWait = (): void => report("waiting for another build of the same stage");
  try {
    await sweepUploads(home);
    const made = await ensureOutput(
      home,
      request.claim,
      (folder) => make(home, request, folder, report),
      onWait,
    );
    if (!made) report("cached");
  } catch (error) {
    throw withRoomHint(error, request.roomHint);
  } finally {
    await remove(join(home, "uploads", request.claim.token));
  }
}
