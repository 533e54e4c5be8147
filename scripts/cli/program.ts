// Runs every command but the actions', which start without it.
import { CommanderError } from "commander";
import { DroidkilnError } from "../../schemas/errors.ts";
import { commandLine } from "./command-line.ts";
import { printError } from "./outcome.ts";

const program = commandLine();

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
