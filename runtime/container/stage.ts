// Runs a stage on Docker. This side is on the user's machine, and drives containers.
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { requireReference, tagOf } from "../../schemas/docker.ts";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { formatDuration } from "../../schemas/sizes.ts";
import { stageKey, stageOutput, type StageKind, type StageRequest } from "../../schemas/stages.ts";
import { remove } from "../host/files.ts";
import { withSharedCache } from "../provision/cache/share.ts";
import { adoptNetwork } from "../provision/downloads/spec-network.ts";
import { addClaim } from "../provision/store/claims.ts";
import { requirePassed } from "../verification/verify.ts";
import { downloadFlags, HOME_MOUNT, NO_NETWORK, withRuntime } from "./builder.ts";
import { capture, publish } from "./capture.ts";
import { docker, inspectImage, LONG_MS } from "./docker.ts";
import { keptInVolume } from "./kept-stage.ts";
import { kvmFlags } from "./kvm.ts";
import type { Cut } from "./layers.ts";
import { paths } from "./layout.ts";
import { layDisplayPackages, laySystemPackages, type LayerJob } from "./package-layers.ts";
import { latestTagOf, runtimeClaimOf } from "./release.ts";
import { upload } from "./upload.ts";
import { verifyImage } from "./verify.ts";
import type { Workbench } from "./workbench.ts";

interface Job<K extends StageKind = StageKind> extends LayerJob {
  request: StageRequest<K>;
  builderImage: string;
  runtimeFile: string;
  /** On this machine. */
  evidenceFolder: string;
  start: number;
}

const imageOf = (kind: StageKind, key = ""): string => tagOf(stageOutput(kind, key));
const isMissing = async (tag: string): Promise<boolean> => !(await inspectImage(tag));

/** Brings a failed boot's logs to this machine, and makes the error name that place. */
async function withLocalEvidence(error: unknown, bench: Workbench, job: Job): Promise<unknown> {
  if (!(error instanceof DroidkilnError)) return error;
  const inVolume = join(paths.home, "failures", basename(job.evidenceFolder));
  if (error.hint.includes(inVolume)) {
    await mkdir(job.evidenceFolder, { recursive: true });
    await bench.fetch(inVolume, job.evidenceFolder);
  }
  const hint = error.hint
    .replace(inVolume, () => job.evidenceFolder)
    .replace("point DROIDKILN_HOME at", "move Docker's data-root to");
  return new DroidkilnError(error.code, error.message, hint);
}

/** Runs the stage as on any build host. With `performed`, that only records and claims it. */
function runInBuilder(job: Job, flags: string[], performed?: object): Promise<void> {
  const { request, builderImage, runtimeFile, report } = job;
  return withRuntime(builderImage, runtimeFile, [HOME_MOUNT, ...flags], async (call, bench) => {
    let failing = false;
    const onLine = (line: string): void => {
      failing ||= line.startsWith("error: ");
      if (!failing && !/^(done in |cached$)/.test(line)) report(line);
    };
    const elapsedMs = performance.now() - job.start;
    const sent: StageRequest = {
      ...request,
      cache: undefined,
      sources: await upload(bench, request.sources),
      performed: performed && { findings: performed, elapsedMs },
    };
    await call("stage", sent, { onLine }).catch(async (error: unknown) => {
      throw await withLocalEvidence(error, bench, job);
    });
  });
}

const record = (job: Job, findings = {}): Promise<void> =>
  runInBuilder(job, [NO_NETWORK], findings);

async function boot(job: Job): Promise<void> {
  const { request, builderImage, mirrors } = job;
  const downloads = Object.values(request.sources).some((source) => "url" in source);
  const kvm = request.withoutKvm ? [] : await kvmFlags(builderImage);
  await runInBuilder(job, [...kvm, ...(downloads ? downloadFlags(mirrors) : [])]);
}

async function snapshot(job: Job<"snapshot">): Promise<void> {
  const { request, builderImage, runtimeFile } = job;
  // It boots once, to make the warm state.
  await boot(job);
  if (!(await isMissing(job.tag))) return;
  const { output, stage } = request.claim;
  const cut = await withRuntime(builderImage, runtimeFile, [HOME_MOUNT, NO_NETWORK], (call) =>
    call("container-cut", { output }),
  );
  const server = request.sources[stage.inputs.software?.server ?? ""];
  if (!server || !("path" in server)) throw new Error("The stage was given no device server.");
  const files = { bundle: join(paths.home, output), serverFile: server.path, runtimeFile };
  const parent = imageOf("display-stack", stage.needs["display-stack"]);
  await capture({ ...(JSON.parse(cut) as Cut), ...files, parent }, job);
}

async function verification(job: Job<"verification">): Promise<void> {
  const { request, tag, evidenceFolder } = job;
  const { stage } = request.claim;
  if (await isMissing(tag)) {
    const captured = imageOf("snapshot", stage.needs.snapshot);
    const { manifest, result } = await verifyImage(captured, {
      ...job,
      reportFolder: evidenceFolder,
      withKvm: !request.withoutKvm,
      bootTimeoutMs: request.bootTimeoutMs,
    });
    requirePassed(result, evidenceFolder);
    await remove(evidenceFolder);
    const own = { stage: stage.kind, key: stageKey(stage), seconds: result.seconds };
    const stages = [...manifest.stages, own];
    await publish(captured, { ...manifest, stages, verification: result }, tag);
  }
  await docker(["tag", tag, latestTagOf(tag)]);
  await record(job);
}

async function push(job: Job<"push">): Promise<void> {
  const { image, reference } = job.request.claim.stage.inputs;
  const isOurs = [image, latestTagOf(image)].includes(reference);
  job.report(`pushing ${reference}`);
  await docker(["tag", image, reference]);
  try {
    await docker(["push", "--quiet", reference], { timeoutMs: LONG_MS });
  } catch (error) {
    const { repository } = requireReference(reference, "push");
    throw new DroidkilnError(
      "PUSH_FAILED",
      `${image} is built and verified, but ${messageOf(error)}`,
      `Check \`docker login\` and your right to write to ${repository}, then build again.`,
    );
  } finally {
    // A second name would keep the image on the disk after `destroy`.
    if (!isOurs) await docker(["rmi", reference]);
  }
  await record(job);
}

const stages: { [K in StageKind]: (job: Job<K>) => Promise<void> } = {
  async "system-packages"(job) {
    if (await isMissing(job.tag)) await laySystemPackages(job.request.claim.stage.inputs, job);
    await record(job);
  },
  async "android-sdk"(job) {
    // Gigabytes are about to be downloaded, for nothing if the host cannot boot them.
    if (!job.request.withoutKvm) await kvmFlags(job.builderImage);
    await runInBuilder(job, downloadFlags(job.mirrors));
  },
  "virtual-device": (job) => runInBuilder(job, [NO_NETWORK]),
  async "display-stack"(job) {
    const { display, packages = [] } = job.request.claim.stage.inputs;
    if (await isMissing(job.tag)) await layDisplayPackages(job.builderImage, packages, job);
    await record(job, { display });
  },
  "first-boot": boot,
  customization: boot,
  snapshot,
  verification,
  push,
  installation: () => Promise.reject(new Error("This stage runs only on a VmHost.")),
};

/** `home` is this machine's. The stage's own is the builders' volume. */
export async function runDockerStage<K extends StageKind>(
  home: string,
  request: StageRequest<K>,
  report: (line: string) => void,
): Promise<void> {
  const { claim, mirrors, systemKey = stageKey(claim.stage) } = request;
  adoptNetwork(request.network);
  const job: Job<K> = {
    request,
    mirrors,
    report,
    tag: tagOf(claim.output),
    builderImage: imageOf("system-packages", systemKey),
    runtimeFile: join(home, "runtime", claim.runtime ?? ""),
    evidenceFolder: join(home, "failures", basename(claim.output)),
    start: performance.now(),
  };
  await remove(job.evidenceFolder);
  const kept = keptInVolume(job.builderImage, job.runtimeFile, claim);
  await withSharedCache({ home, request, report, kept }, () => stages[claim.stage.kind](job));
  await addClaim(home, runtimeClaimOf(claim));
  report(`done in ${formatDuration(performance.now() - job.start)}`);
}
