// Gives the commands in the docs to the real parsers, and runs none.
import { split } from "shlex";
import { validateArguments } from "../../../schemas/actions/validate.ts";
import { actions } from "../../../schemas/generated/action-table.ts";
import { parseCommand } from "../../../scripts/actions/parse.ts";
import { commandLine } from "../../../scripts/cli/command-line.ts";

/** The words after each `droidkiln` that begins a command in some lines of shell. */
export function commandsIn({ place, value }) {
  const lines = value.replaceAll("\\\n", " ").replace(/(^| )# .*/gm, "");
  const start = /(?<=^\s*|npx |[(;|&-] ?)droidkiln (.*?)(?= [>|&]|\)?$)/gm;
  return [...lines.matchAll(start)].map(([, rest]) => ({ place, words: split(rest) }));
}

const parsed = new Error("parsed");

export async function parseExample({ words }) {
  const [name, action] =
    Object.entries(actions).find(([, { command }]) => command === words[0]) ?? [];
  if (action) return void validateArguments(name, parseCommand(action, words.slice(1)).args);
  const program = commandLine().hook("preAction", () => Promise.reject(parsed));
  await program.parseAsync(words, { from: "user" }).catch((error) => {
    if (error !== parsed) throw error;
  });
}

const root = commandLine();

/** In prose a command may lack its arguments, or have a word in capitals for each. */
export function parseMention({ words }) {
  let command = root;
  const rest = words.includes("--") ? words.slice(0, words.indexOf("--")) : [...words];
  while (command.commands.length > 0 && /^[a-z]/.test(rest[0] ?? "")) {
    const name = rest.shift();
    command = command.commands.find((each) => each.name() === name);
    if (!command) throw new Error(`There is no command ${name}.`);
  }
  const flags = ["--help", ...command.options.flatMap(({ long, short }) => [long, short])];
  const unknown = rest.find((word) => word.startsWith("-") && !flags.includes(word));
  if (unknown) throw new Error(`${command.name()} has no ${unknown}.`);
}
