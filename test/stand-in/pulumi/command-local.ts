// Follows provider/pkg/provider/local/commandOutputs.go of pulumi-command 1.2.1.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { collectOutput, previousOutput, type Output, type Step } from "./command-output.ts";

const goSignalNames: Record<string, string> = {
  SIGKILL: "killed",
  SIGTERM: "terminated",
  SIGINT: "interrupt",
};

export async function runLocal(step: Step): Promise<Output> {
  const { script, state, signal } = step;
  if (signal.aborted) throw new Error("context canceled");
  const shell = spawn("/bin/sh", ["-c", script], {
    cwd: state.dir,
    env: { ...process.env, ...state.environment, ...previousOutput(state) },
    stdio: [state.stdin ? "pipe" : "ignore", "pipe", "pipe"],
  });
  // A command need not read its input.
  shell.stdin?.on("error", () => {}).end(state.stdin);
  // Only the shell is killed. The step goes on waiting while a child of it holds the output open.
  signal.addEventListener("abort", () => shell.kill("SIGKILL"));
  const ended = once(shell, "exit").then(
    ([status, killer]) => {
      if (killer) return `signal: ${goSignalNames[killer] ?? killer}`;
      return status === 0 ? undefined : `exit status ${status}`;
    },
    (error: Error) => error.message,
  );
  return collectOutput(step, { stdout: shell.stdout!, stderr: shell.stderr! }, ended);
}
