// Every command but the actions', which start without it.
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { DroidkilnError } from "../../schemas/errors.ts";
import { addAgentCommands } from "../actions/commands.ts";
import { addApkCommands } from "./apk-commands.ts";
import { addBenchCommand } from "./bench-command.ts";
import { addBuildCommands } from "./build-commands.ts";
import { addDeviceCommands } from "./device-commands.ts";
import { addFleetCommands } from "./fleet-commands.ts";
import { addImageCommands } from "./image-commands.ts";
import { addProjectCommands } from "./project-commands.ts";
import { printError } from "./outcome.ts";

const program = new Command("droidkiln")
  .description("Android device images as code")
  .version(manifest.version)
  .configureOutput({ outputError: () => undefined })
  .exitOverride();
addProjectCommands(program);
addBuildCommands(program);
addImageCommands(program);
addDeviceCommands(program);
addFleetCommands(program);
addBenchCommand(program);
addApkCommands(program);
addAgentCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  const [name = ""] = program.args;
  const topic = program.commands.some((command) => command.name() === name) ? `${name} ` : "";
  const usage = new DroidkilnError(
    "USAGE",
    error.message.replace(/^error: /, ""),
    `See \`droidkiln ${topic}--help\`.`,
  );
  if (error.exitCode === 0 || error.code === "commander.help")
    process.exitCode = error.exitCode && 2;
  else printError(usage, process.argv.includes("--json"));
}
