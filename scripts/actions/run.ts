// An action's command. Agents run one for every step, so this loads only what that step needs.
import { AVD_PREFIX } from "../../runtime/client/avd-name.ts";
import { choiceFor, openDevice, type DeviceChoice } from "../../runtime/client/choose.ts";
import { present } from "../../runtime/client/present.ts";
import { holds, type Fields } from "../../schemas/actions/definition.ts";
import { actionsIn } from "../../schemas/actions/lookup.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import { actions } from "../../schemas/generated/action-table.ts";
import type { ActionName, Result, StreamName } from "../../schemas/generated/actions.ts";
import { parseDuration } from "../../schemas/sizes.ts";
import { printError } from "../cli/outcome.ts";
import { parseCommand, type CommandOptions } from "./parse.ts";

type Name = ActionName | StreamName;

const interrupted = new DroidkilnError(
  "CANCELLED",
  "Interrupted.",
  "It may have been carried out.",
);

function setExitStatus(name: Name, result: Fields): void {
  if (name === "shell") process.exitCode = (result as Result["shell"]).status;
  if (name === "safeArea" && !result.clear) process.exitCode = 1;
}

function print(name: Name, args: Fields, result: Fields, { json }: CommandOptions): void {
  if (json) {
    process.stdout.write(`${JSON.stringify(result, null, actions[name].stream ? 0 : 2)}\n`);
  } else if (name === "shell") {
    const { stdout, stderr, cut } = result as Result["shell"];
    process.stdout.write(stdout);
    process.stderr.write(stderr + (cut ? "\n(The output was over its limit, and is cut.)\n" : ""));
  } else {
    const { text } = present(name, args, result);
    if (text) process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
  }
}

/** Without a server, a recording lives in this process, and would be lost with it. */
function requireLasting(name: Name, args: Fields, { serial, device }: DeviceChoice): void {
  if (serial === undefined && !device?.startsWith(AVD_PREFIX)) return;
  if (!actionsIn(name, args).includes("startRecording")) return;
  throw new DroidkilnError(
    "NEEDS_SERVER",
    "On this device, a recording would end with this command.",
    "Run `droidkiln record --duration-ms 600000` in the background, and end it with SIGINT or SIGTERM.",
  );
}

async function perform(name: Name, args: Fields, options: CommandOptions): Promise<void> {
  if (options.from !== undefined) {
    const { observeFile } = await import("./observe-file.ts");
    return print(name, args, await observeFile(options.from, args), options);
  }
  const action = actions[name];
  const deadlineMs = options.deadline === undefined ? undefined : parseDuration(options.deadline);
  const savesFiles = action.downloads || holds(action.result, "image");
  const output = savesFiles ? await import("./output.ts") : undefined;
  output?.checkOutput(action, options);
  async function show(made: Fields): Promise<void> {
    const { result = made, pictures = [] } = (await output?.saveFiles(action, made, options)) ?? {};
    setExitStatus(name, result);
    if (options.output === "-") return;
    print(name, args, result, options);
    if (!options.json) for (const path of pictures) process.stdout.write(`Saved as ${path}\n`);
  }

  const choice = choiceFor(name, { ...options, tokenFile: options["token-file"] });
  const device = await openDevice(choice);
  const stop = new AbortController();
  const interrupt = (): void => stop.abort(interrupted);
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt).once("SIGHUP", interrupt);
  const call = { signal: stop.signal, deadlineMs };
  try {
    requireLasting(name, args, device.choice);
    if (!action.stream) return await show(await device.call(name, args, call));
    // A reader such as `head` ends a stream by leaving.
    process.stdout.on("error", interrupt);
    for await (const result of device.stream(name, args, call)) await show(result);
  } catch (error) {
    const isItsEnd = error === interrupted || (error as DroidkilnError).code === "ACTION_TIMEOUT";
    if (!action.stream || !isItsEnd) throw error;
  } finally {
    await device.close();
  }
}

/** Returns false, having done nothing, if the words are not an action's or ask for help. */
export async function runAction([command, ...words]: string[]): Promise<boolean> {
  const name = (Object.keys(actions) as Name[]).find((each) => actions[each].command === command);
  const flags = words.slice(0, words.includes("--") ? words.indexOf("--") : undefined);
  if (!name || flags.includes("--help") || flags.includes("-h")) return false;
  try {
    const { args, options } = parseCommand(actions[name], words);
    await perform(name, args, options);
  } catch (error) {
    printError(error, flags.includes("--json"));
  }
  return true;
}
