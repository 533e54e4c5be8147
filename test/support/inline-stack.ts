// A stack of a test's own, run by Pulumi's real engine from an inline program.
import { LocalWorkspace, type PulumiFn } from "@pulumi/pulumi/automation/index.js";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "./project.ts";

export async function inlineStack(envVars: Record<string, string> = {}) {
  const workDir = scratchFolder();
  const backend = {
    PULUMI_BACKEND_URL: `file://${encodeURI(workDir)}`,
    PULUMI_CONFIG_PASSPHRASE: "test",
  };
  const stack = await LocalWorkspace.createStack(
    { projectName: "fleets", stackName: "test", program: async () => undefined },
    { workDir, envVars: { ...backend, ...envVars } },
  );
  return {
    stack,
    backend,
    /** Returns the outputs' values, and how many resources each kind of step touched. */
    async up(program: PulumiFn, signal?: AbortSignal) {
      const { outputs, summary } = await stack.up({ program, signal, color: "never" });
      const values = Object.entries(outputs).map(([name, { value }]) => [name, value]);
      return { ...Object.fromEntries(values), changes: summary.resourceChanges };
    },
    storedState: () => readFileSync(join(workDir, ".pulumi/stacks/fleets/test.json"), "utf8"),
  };
}
