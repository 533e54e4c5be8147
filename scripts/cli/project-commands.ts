import type { Command } from "commander";
import { runs } from "./outcome.ts";

export function addProjectCommands(program: Command): void {
  runs(
    program
      .commandsGroup("Projects:")
      .command("init")
      .description("write a spec and a Pulumi project for it")
      .argument("[folder]", "default: this one")
      .option("--system <system>", "what it runs: see `droidkiln systems`", "android-x86-9"),
    async () => (await import("../commands/init.ts")).init,
  );
}
