import { setTimeout as sleep } from "node:timers/promises";
import { INJECTED } from "../system/input.ts";
import { keyCodes, keyFor, keyName } from "../system/keys.ts";
import { type Command, Exit, Thrown, withVerbs } from "./call.ts";

const SOURCES = ["keyboard", "dpad", "mouse", "touchscreen", "touchpad", "stylus", "gamepad"];

function numbers(words: string[], count: number, verb: string): number[] {
  const values = words.map(Number);
  if (values.length >= count && values.every(Number.isFinite)) return values;
  throw new Thrown(`Invalid arguments for command: ${verb}`);
}

const verbs: Record<string, Command> = {
  tap({ args }, { input }) {
    const [x = 0, y = 0] = numbers(args.rest, 2, "tap");
    input.touch("DOWN", { x, y }, INJECTED);
    input.touch("UP", { x, y }, INJECTED);
  },
  async swipe({ args }, { input }) {
    const [x = 0, y = 0, toX = 0, toY = 0, duration = 300] = numbers(args.rest, 4, "swipe");
    input.touch("DOWN", { x, y }, INJECTED);
    await sleep(duration);
    input.touch("MOVE", { x: toX, y: toY }, INJECTED);
    input.touch("UP", { x: toX, y: toY }, INJECTED);
  },
  keyevent({ args }, { input }) {
    args.options(["--longpress"]);
    // KeyEvent.keyCodeFromString: a number is a code, and an unknown name is KEYCODE_UNKNOWN.
    for (const word of [args.required(), ...args.rest]) {
      const code = /^\d+$/.test(word) ? Number(word) : keyCodes.get(word.replace(/^KEYCODE_/, ""));
      input.key(keyName(code ?? 0), INJECTED);
    }
  },
  text({ args }, { input }) {
    const text = args.required().replaceAll("%s", " ");
    // The virtual key map has no events for other characters.
    if (/[^\t\n -~]/.test(text)) {
      throw new Thrown("Attempt to get length of null array", "NullPointerException");
    }
    for (const character of text) input.key(keyFor(character), INJECTED, character);
  },
};

/** InputShellCommand, and Input.java before Android 12. */
export const input: Command = async (call, system) => {
  if (SOURCES.includes(call.args.rest[0] ?? "")) call.args.next();
  if (system.api >= 31) return withVerbs(verbs)(call, system);
  if (!system.services.has("input")) {
    const missing = "ServiceManager$ServiceNotFoundException: No service published for: input";
    throw new Exit(1, `java.lang.IllegalStateException: android.os.${missing}`);
  }
  const verb = call.args.next() ?? "";
  const usage = "Usage: input [<source>] <command> [<arg>...]";
  const command = verbs[verb];
  if (!command) throw new Exit(0, `Error: Unknown command: ${verb}\n${usage}`);
  try {
    await command(call, system);
  } catch (error) {
    if (!String(error).includes("IllegalArgument")) throw error;
    throw new Exit(0, `Error: Invalid arguments for command: ${verb}\n${usage}`);
  }
};
