// What a kill or a full disk has left of stacks, and Pulumi refuses before it runs any program.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { join as shellWords } from "shlex";
import { namesIn } from "../../runtime/host/files.ts";
import { isRunningPulumi } from "../../schemas/processes.ts";
import {
  historyFolderOf,
  locksOf,
  metadataFileOf,
  stateFileOf,
  type FileStack,
} from "../../stacks/backend-files.ts";
import { backendFolder, projectFileIn } from "../../stacks/backend-url.ts";
import { isWhole } from "./state-copy.ts";
import { VM_PROJECT } from "./vm/backend-client.ts";
import { PROJECT, workspaceFolder } from "./workspace.ts";

/**
 * The fix is left to the user. A holder that seems dead may live in another container of this host's
 * name, and an older state forgets what a program of the user's own has made since.
 */
export interface StackTrouble {
  detail: string;
  fix: string;
}

const nameOf = ({ project, stack }: FileStack): string => `${project}/${stack}`;
const command = (...words: string[]): string => `\`${shellWords(words)}\``;
const statOf = (file: string): { size: number; mtimeMs: number } | undefined =>
  statSync(file, { throwIfNoEntry: false });

function projectAround(folder: string): string | undefined {
  if (projectFileIn(folder)) return folder;
  return folder === dirname(folder) ? undefined : projectAround(dirname(folder));
}

async function stacksOn(backend: string): Promise<FileStack[]> {
  const folder = join(backend, ".pulumi", "stacks");
  // `droidkiln build` mends its own. A name with an extension is a stack of Pulumi's old layout.
  const projects = (await namesIn(folder)).filter(
    (name) => name !== PROJECT && !name.includes(".json"),
  );
  const lists = projects.map(async (project) =>
    (await namesIn(join(folder, project)))
      .filter((name) => name.endsWith(".json"))
      .map((name) => ({ backend, project, stack: name.slice(0, -".json".length) })),
  );
  return (await Promise.all(lists)).flat();
}

function lockTroubles(stack: FileStack): StackTrouble[] {
  // The driver of a builder clears these.
  if (stack.project === VM_PROJECT) return [];
  return locksOf(stack)
    .filter(({ localPid }) => localPid === undefined || !isRunningPulumi(localPid))
    .map(({ file, localPid }) => ({
      detail: `${nameOf(stack)} is locked by ${localPid ? `process ${localPid}, which has ended` : "no process of this machine"}`,
      fix: `Unless it is being updated elsewhere, run ${command("rm", file)}.`,
    }));
}

async function newestWholeCopy(stack: FileStack): Promise<string | undefined> {
  const history = historyFolderOf(stack);
  const checkpoints = (await namesIn(history)).filter((name) => name.endsWith(".checkpoint.json"));
  const copies = [`${stateFileOf(stack)}.bak`, ...checkpoints.map((name) => join(history, name))]
    .map((file) => ({ file, time: statOf(file)?.mtimeMs ?? 0 }))
    .sort((a, b) => b.time - a.time);
  for (const { file } of copies) if (await isWhole(file)) return file;
  return undefined;
}

async function stateTroubles(stack: FileStack): Promise<StackTrouble[]> {
  const state = stateFileOf(stack);
  const troubles: StackTrouble[] = [];
  if (statOf(metadataFileOf(state))?.size === 0) {
    const detail = `the metadata of ${nameOf(stack)} is cut short`;
    troubles.push({ detail, fix: `Run ${command("rm", metadataFileOf(state))}.` });
  }
  if (!(await isWhole(state))) {
    const copy = await newestWholeCopy(stack);
    const fix = copy
      ? `Free some space, and run ${command("cp", copy, state)}.`
      : `It has no whole copy. Run ${command("rm", state)}, and make the stack anew.`;
    troubles.push({ detail: `the state of ${nameOf(stack)} is cut short`, fix });
  }
  return troubles;
}

/** Looks at the file backend that `pulumi` would use in this folder, and at that of `droidkiln build`. */
export async function checkStacks(): Promise<{ checked: number; troubles: StackTrouble[] }> {
  const own = backendFolder(projectAround(process.cwd()) ?? process.cwd());
  const backends = new Set([own ?? [], workspaceFolder()].flat());
  const stacks = (await Promise.all([...backends].map(stacksOn))).flat();
  const troubles: StackTrouble[] = [];
  for (const stack of stacks)
    troubles.push(...lockTroubles(stack), ...(await stateTroubles(stack)));
  return { checked: stacks.length, troubles };
}
