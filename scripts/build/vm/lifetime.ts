// The life of a builder's stack: from a clean start to its removal, whatever happens between.
import { withLock } from "../../../runtime/host/file-lock.ts";
import { remove } from "../../../runtime/host/files.ts";
import { DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import { formatDuration } from "../../../schemas/sizes.ts";
import type { BuildJob, BuildResult } from "../../../stacks/providers/job.ts";
import { loadProvider } from "../../../stacks/providers/load.ts";
import type { VmProvider } from "../../../stacks/providers/provider.ts";
import type { SshArgs } from "../../../stacks/targets/ssh-settings.ts";
import { withNote } from "../../cli/outcome.ts";
import type { ProgressLine } from "../progress.ts";
import { BackendClient } from "./backend-client.ts";
import { buildImage, type BuildContext, type MachineWork } from "./build.ts";
import { InnerStack, type StackSettings } from "./inner-stack.ts";
import { describeKept } from "./kept-builder.ts";
import type { ImageRecord } from "./kept-images.ts";
import { keptFolder, newStackName, ownerLock, parseStackName } from "./names.ts";

/** An earlier driver may still be removing its builder. */
const OTHER_DRIVER_TIMEOUT_MS = 3600_000;

export interface Driver {
  job: BuildJob;
  line: ProgressLine;
  /** Ctrl-C, or the end of the Pulumi that asked. */
  interrupted: AbortSignal;
  workFor: (job: BuildJob, provider: VmProvider) => MachineWork;
}

/** The outer stack is locked while we run, so nothing else can be using its builder. */
const owned = { isOurs: true };

async function settingsOf(client: BackendClient, job: BuildJob): Promise<StackSettings> {
  const { secrets_providers: outer } = await client.stateOf(job.outerStack);
  const providers: Record<string, string | undefined> = {
    passphrase: "passphrase",
    cloud: outer?.state?.url,
  };
  return { config: job.config, secretsProvider: providers[outer?.type ?? ""] };
}

function expiry(deadlineMs: number): AbortSignal {
  const controller = new AbortController();
  const error = new DroidkilnError(
    "BUILD_TIMEOUT",
    `The build passed its deadline of ${formatDuration(deadlineMs)}.`,
    "Allow more with --deadline (stack config: buildDeadline). A finished first boot is kept.",
  );
  setTimeout(() => controller.abort(error), deadlineMs).unref();
  return controller.signal;
}

function imageKeeper(
  { job, line, interrupted }: Driver,
  client: BackendClient,
  {
    provider,
    settings,
    expired,
  }: { provider: VmProvider; settings: StackSettings; expired: AbortSignal },
): BuildContext["keep"] {
  return async (image, declare) => {
    interrupted.throwIfAborted();
    const stack = new InnerStack(client, newStackName("image", job), line);
    await stack.create(settings);
    const facts = {
      version: 1,
      provider: job.provider,
      createdAt: new Date().toISOString(),
    } as const;
    const program = async (): Promise<{ found?: string; record?: object }> => {
      // Another stack may have built the same meanwhile.
      const found = await provider.findImage(image.name);
      return found ? { found } : { record: { ...facts, ...image, reference: declare() } };
    };
    const { found, record } = await stack.up(program, expired).catch(async (error: unknown) => {
      // `prune` removes it if this fails too.
      await stack.destroy(owned).catch(() => undefined);
      throw error;
    });
    if (found) await stack.destroy(owned);
    return found ?? (record as ImageRecord).reference;
  };
}

async function buildThenRemove(
  driver: Driver,
  client: BackendClient,
  stack: InnerStack,
): Promise<BuildResult> {
  const { job, line, interrupted } = driver;
  const provider = (await loadProvider(job.provider)).create(job.settings);
  const work = driver.workFor(job, provider);
  const settings = await settingsOf(client, job);
  const expired = expiry(job.deadlineMs);
  let reachable: SshArgs | undefined;
  await stack.create(settings);
  const [outcome] = await Promise.allSettled([
    buildImage({
      ...{ job, provider, work, stack, expired, endsAt: Date.now() + job.deadlineMs },
      keep: imageKeeper(driver, client, { provider, settings, expired }),
      onReachable: (ssh) => (reachable = ssh),
      report: (text) => line.update(text),
      cancelled: AbortSignal.any([interrupted, expired]),
    }),
  ]);
  if (job.keepBuilder) {
    const kept = await describeKept(job.owner, reachable);
    if (outcome.status === "rejected") throw withNote(outcome.reason, kept);
    return { ...outcome.value, kept };
  }
  line.update("removing the builder");
  await stack.destroy(owned).catch((error: unknown) => {
    const before = outcome.status === "rejected" ? `${messageOf(outcome.reason)}\nThen the` : "The";
    throw new DroidkilnError(
      "BUILDER_LEFT",
      `${before} builder could not be removed: ${messageOf(error)}`,
      "Build again or run `droidkiln prune`, which both try again. The VM ends at its deadline.",
    );
  });
  if (outcome.status === "fulfilled") return outcome.value;
  if (!reachable || interrupted.aborted) throw outcome.reason;
  const note = "The VM is gone; --keep-builder (stack config: keepBuilder) keeps it for a look.";
  throw withNote(outcome.reason, note);
}

/** Removes what the owner's last run left, and then builds, unless there is nothing to build. */
export async function drive(driver: Driver, verb: string): Promise<BuildResult | undefined> {
  const { job, line } = driver;
  const client = await BackendClient.open(job.backend);
  const onWait = (): void => line.update("waiting for the last run to remove its builder");
  const waiting = { timeoutMs: OTHER_DRIVER_TIMEOUT_MS, onWait };
  return withLock(ownerLock(client.folder, job.owner), waiting, async () => {
    for (const name of await client.list("ours")) {
      const { kind, owner } = parseStackName(name) ?? {};
      if (kind !== "builder" || owner !== job.owner) continue;
      line.update("removing the builder that an earlier run left");
      await new InnerStack(client, name, line).destroy(owned);
    }
    await remove(keptFolder(job.owner));
    if (verb !== "build" || job.image.found) return undefined;
    driver.interrupted.throwIfAborted();
    const name = newStackName("builder", job);
    return buildThenRemove(driver, client, new InnerStack(client, name, line));
  });
}
