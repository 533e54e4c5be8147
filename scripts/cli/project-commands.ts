import type { Command } from "commander";
import { runs } from "./outcome.ts";

export function addProjectCommands(program: Command): void {
  runs(
    program
      .commandsGroup("Projects:")
      .command("init")
      .description("write a Pulumi project around device.yaml, and that spec if it is missing")
      .argument("[folder]", "default: this one")
      .option(
        "--system <system>",
        "what a new spec runs: see `droidkiln systems` (default: android-x86-9)",
      ),
    async () => (await import("../commands/init.ts")).init,
  );
}
