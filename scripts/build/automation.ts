import type {
  LocalWorkspace,
  LocalWorkspaceOptions,
  Stack,
} from "@pulumi/pulumi/automation/index.js";

// Automation API starts the CLI before an operation to select the stack, and three times after it
// for outputs and history. We need none of that, and it would double the time of a cached build.
const skip = (): Promise<undefined> => Promise.resolve(undefined);

/** How Automation API starts the CLI. Its typings leave this out. */
type Run = (args: string[], ...rest: unknown[]) => Promise<unknown>;

/** An orphan would go on writing the state, beside the next build's Pulumi. */
export function endWithThisProcess({ pulumiCommand: cli }: LocalWorkspace): void {
  const before = ["--pdeathsig", "KILL", cli.command];
  const direct = (cli as unknown as { run: Run }).run.bind(cli);
  const run: Run = (args, ...rest) => direct([...before, ...args], ...rest);
  Object.assign(cli, { command: "setpriv", run });
}

export async function openWorkspace(options: LocalWorkspaceOptions): Promise<LocalWorkspace> {
  // The program would otherwise call its engine through `https_proxy`.
  process.env.no_grpc_proxy = "127.0.0.1";
  const { LocalWorkspace } = await import("@pulumi/pulumi/automation/index.js");
  return Object.assign(await LocalWorkspace.create(options), { selectStack: skip });
}

/** A stack that exists. Its operations return no outputs. */
export async function quickStack(workspace: LocalWorkspace, name: string): Promise<Stack> {
  const { Stack } = await import("@pulumi/pulumi/automation/index.js");
  return Object.assign(await Stack.select(name, workspace), { outputs: skip, info: skip });
}
