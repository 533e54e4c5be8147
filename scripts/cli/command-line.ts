import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addAgentCommands } from "../actions/commands.ts";
import { addApkCommands } from "./apk-commands.ts";
import { addBenchCommand } from "./bench-command.ts";
import { addBuildCommands } from "./build-commands.ts";
import { addDeviceCommands } from "./device-commands.ts";
import { addFleetCommands } from "./fleet-commands.ts";
import { addImageCommands } from "./image-commands.ts";
import { addProjectCommands } from "./project-commands.ts";

/** All commands. It throws a `CommanderError` where commander would print one and exit. */
export function commandLine(): Command {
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
  return program;
}
