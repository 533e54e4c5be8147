import { Option, type Command } from "commander";
import { actions } from "../../schemas/generated/action-table.ts";
import { IMAGE, repeatable } from "../cli/options.ts";
import { printError, runs } from "../cli/outcome.ts";
import type { McpOptions } from "./mcp.ts";
import { describe, deviceOptions, flagsOf, optionsOf, positionalsOf } from "./options.ts";

/** Only their help is commander's: run.ts takes them first, and starts sooner without it. */
function addActionHelp(program: Command): void {
  for (const action of Object.values(actions)) {
    const command = program
      .commandsGroup(`Actions: ${action.group.toLowerCase()}`)
      .command(action.command)
      .summary(
        action.description.replace(/\.( .*)?$/s, "").replace(/^./, (first) => first.toLowerCase()),
      )
      .description(action.description);
    for (const [word, schema] of positionalsOf(action)) command.argument(word, describe(schema));
    for (const option of optionsOf(action)) {
      if (!option.argument) command.optionsGroup("Common options:");
      command.option(flagsOf(option), option.description + (option.repeats ? " (repeatable)" : ""));
    }
  }
}

export function addAgentCommands(program: Command): void {
  program.commandsGroup("Agents:");
  const mcp = program
    .command("mcp")
    .description("serve devices to an agent, by MCP on stdio")
    .addOption(new Option("--tools <set>", "what is listed at first").choices(["core", "all"]))
    .addOption(repeatable("--deny <shell|files>", "keep this access from the agent"))
    .addOption(
      new Option("--config <agent>", "print what makes that agent run this command").choices([
        "claude",
        "codex",
        "cursor",
      ]),
    )
    .action(async (options: McpOptions) => {
      const { mcp } = await import("./mcp.ts");
      await mcp(options).catch((error: unknown) => printError(error, false));
    });
  for (const option of deviceOptions) mcp.option(flagsOf(option), option.description);
  runs(
    program
      .command("tools")
      .description("print the actions as tools for a model's API")
      .addArgument(
        program.createArgument("<api>").choices(["anthropic", "openai", "openai-responses"]),
      )
      .option("--all", "not only the core"),
    async () => (await import("./generated-files.ts")).tools,
  );
  runs(
    program
      .command("client")
      .description("print an image's client, in which its apps and screen are types")
      .argument(...IMAGE),
    async () => (await import("./generated-files.ts")).client,
  );
  addActionHelp(program);
}
