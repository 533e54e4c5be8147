import type {
  LocalWorkspace,
  LocalWorkspaceOptions,
  Stack,
} from "@pulumi/pulumi/automation/index.js";

// Automation API starts the CLI before an operation to select the stack, and three times after it
// for outputs and history. We need none of that, and it would double the time of a cached build.
const skip = (): Promise<undefined> => Promise.resolve(undefined);

export async function openWorkspace(options: LocalWorkspaceOptions): Promise<LocalWorkspace> {
  const { LocalWorkspace } = await import("@pulumi/pulumi/automation/index.js");
  return Object.assign(await LocalWorkspace.create(options), { selectStack: skip });
}

/** A stack that exists. Its operations return no outputs. */
export async function quickStack(workspace: LocalWorkspace, name: string): Promise<Stack> {
  const { Stack } = await import("@pulumi/pulumi/automation/index.js");
  return Object.assign(await Stack.select(name, workspace), { outputs: skip, info: skip });
}
