import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Stack } from "@pulumi/pulumi/automation/index.js";
import { parse, stringify } from "yaml";
import { withLock } from "../../runtime/host/file-lock.ts";
import { remove, writeWhole } from "../../runtime/host/files.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { keyOf } from "../../schemas/hash.ts";
import { homeFolder } from "../../schemas/home.ts";
import { lockFolderOf, stateFileOf, type FileStack } from "../../stacks/backend-files.ts";
import type { DeviceImageArgs } from "../../stacks/components/device-image-args.ts";
import { say } from "../cli/outcome.ts";
import { endWithThisProcess, openWorkspace, quickStack } from "./automation.ts";
import type { BuildProgress } from "./progress.ts";
import { dropStateCopy, mendState } from "./state-copy.ts";
import { withRoomForState } from "./state-space.ts";
import { prepareWorkspace, PROJECT, workspaceFolder } from "./workspace.ts";

type Config = Record<string, string>;

export interface BuiltImage {
  imageId: string;
  location: string;
  pushed?: string;
}

export interface LocalStack {
  /** `config` is for a cloud's plugin, as in `gcp:project`. */
  up(args: DeviceImageArgs, config?: Config): Promise<BuiltImage>;
  preview(args: DeviceImageArgs, config?: Config): Promise<undefined>;
  /** False if there was nothing to destroy. */
  destroy(): Promise<boolean>;
}

const OTHER_BUILD_TIMEOUT_MS = 12 * 3600_000;

/** Lets Pulumi end its step and save its state. A terminal sends Ctrl-C to Pulumi too, and a second one would kill it. */
function cancelOnSignal(): { signal: AbortSignal; wasCancelled: () => boolean } {
  const controller = new AbortController();
  let cancelled = false;
  for (const name of ["SIGINT", "SIGTERM"]) {
    // Not `once`: a library re-raises a signal that it finds no other listener for.
    process.on(name, () => {
      cancelled = true;
      if (name === "SIGTERM" || !process.stderr.isTTY) controller.abort();
    });
  }
  return { signal: controller.signal, wasCancelled: () => cancelled };
}

async function stackIn(workDir: string, name: string, exists: boolean): Promise<Stack> {
  const workspace = await openWorkspace({ workDir });
  endWithThisProcess(workspace);
  if (!exists) await workspace.createStack(name);
  return quickStack(workspace, name);
}

/** Replaces the stack's config, and keeps the salt that lies beside it. */
async function writeConfig(file: string, config: Record<string, string>): Promise<void> {
  const settings = existsSync(file) ? (parse(await readFile(file, "utf8")) as object) : {};
  await writeWhole(file, stringify({ ...settings, config }));
}

async function open(
  place: FileStack,
  progress: BuildProgress,
  signal: AbortSignal,
): Promise<LocalStack> {
  const { backend: workDir, stack: name } = place;
  Object.assign(process.env, await prepareWorkspace(workDir));
  // We hold this stack's own lock, so any lock of Pulumi's was left by a killed build.
  await remove(lockFolderOf(place));
  const stateFile = stateFileOf(place);
  const exists = await mendState(stateFile);
  const common = {
    onEvent: progress.onEvent,
    color: "never",
    signal,
    suppressProgress: true,
  } as const;
  const run = async (
    operation: "up" | "preview",
    args: DeviceImageArgs,
    config?: Config,
  ): Promise<BuiltImage> => {
    const [stack, { imageProgram }, { output }] = await Promise.all([
      stackIn(workDir, name, exists),
      import("../../stacks/image-program.ts"),
      import("@pulumi/pulumi"),
    ]);
    if (config) await writeConfig(join(workDir, `Pulumi.${name}.yaml`), config);
    const built = { imageId: "", location: "" };
    const program = (): Promise<object> =>
      Promise.resolve({
        image: output(imageProgram(args).outputs).apply((values) => Object.assign(built, values)),
      });
    await stack[operation]({ ...common, program });
    return built;
  };
  return {
    up: (args, config) => run("up", args, config),
    preview: (args, config) => run("preview", args, config).then(() => undefined),
    async destroy() {
      if (exists) await (await stackIn(workDir, name, exists)).destroy({ ...common, remove: true });
      await dropStateCopy(stateFile);
      return exists;
    },
  };
}

/** Runs the image program inline, on a file backend in the home folder: no account, no language host. */
export async function withLocalStack<T>(
  identity: unknown,
  progress: BuildProgress,
  work: (stack: LocalStack) => Promise<T>,
): Promise<T> {
  const place = { backend: workspaceFolder(), project: PROJECT, stack: keyOf(identity) };
  const onWait = (): void => say("Waiting for another build of this spec.");
  return withLock(
    join(homeFolder(), "locks", `stack-${place.stack}.lock`),
    { timeoutMs: OTHER_BUILD_TIMEOUT_MS, onWait },
    async () => {
      const { signal, wasCancelled } = cancelOnSignal();
      try {
        return await withRoomForState(place, async () => work(await open(place, progress, signal)));
      } catch (error) {
        if (wasCancelled())
          throw new DroidkilnError(
            "CANCELLED",
            "The build was cancelled.",
            "Build again to go on from the last finished stage.",
          );
        throw progress.explain(error);
      } finally {
        progress.end();
      }
    },
  );
}
