import { setTimeout as sleep } from "node:timers/promises";
import { longPressMs } from "../system/gesture.ts";
import { INJECTED } from "../system/input.ts";
import { keyCodes, keyFor, keyName } from "../system/keys.ts";
import { glide } from "../system/motion.ts";
import { type Command, Exit, Thrown, withVerbs } from "./call.ts";

const SOURCES = ["keyboard", "dpad", "mouse", "touchscreen", "touchpad", "stylus", "gamepad"];
/** The first API level of each later verb. */
const SINCE: Record<string, number> = { motionevent: 29, keycombination: 31 };

const invalid = (verb: string) => new Thrown(`Invalid arguments for command: ${verb}`);

function numbers(words: string[], count: number, verb: string): number[] {
  const values = words.map(Number);
  if (values.length >= count && values.every(Number.isFinite)) return values;
  throw invalid(verb);
}

/** KeyEvent.keyCodeFromString: a number is a code, and an unknown name is KEYCODE_UNKNOWN. */
const keyOf = (word: string) =>
  keyName(/^\d+$/.test(word) ? Number(word) : (keyCodes.get(word.replace(/^KEYCODE_/, "")) ?? 0));

const stroke =
  (verb: string): Command =>
  async ({ args }, system) => {
    const [x = 0, y = 0, toX = 0, toY = 0, duration = -1] = numbers(args.rest, 4, verb);
    if (!Number.isInteger(duration)) throw invalid(verb);
    const to = { x: toX, y: toY };
    system.input.touch("DOWN", { x, y }, INJECTED);
    if (verb === "draganddrop") await sleep(longPressMs(system));
    await glide(system, { x, y }, to, duration < 0 ? 300 : duration);
    system.input.touch("UP", to, INJECTED);
  };

const verbs: Record<string, Command> = {
  tap({ args }, { input }) {
    const [x = 0, y = 0] = numbers(args.rest, 2, "tap");
    input.touch("DOWN", { x, y }, INJECTED);
    input.touch("UP", { x, y }, INJECTED);
  },
  swipe: stroke("swipe"),
  draganddrop: stroke("draganddrop"),
  motionevent({ args }, { input, api }) {
    const action = args.required().toUpperCase();
    if (action === "CANCEL" && api >= 31) return input.cancelTouch();
    if (action !== "DOWN" && action !== "MOVE" && action !== "UP") throw invalid("motionevent");
    const [x = 0, y = 0] = numbers(args.rest, 2, "motionevent");
    input.touch(action, { x, y }, INJECTED);
  },
  async keyevent({ args }, system) {
    const { input, api, log } = system;
    // An option that a release does not know is taken for the name of a key.
    const take = (option: string) => args.rest[0] === option && args.next();
    const duration = api >= 35 && take("--duration") ? Number(args.required()) : 0;
    const long = take("--longpress");
    for (const key of [args.required(), ...args.rest].map(keyOf)) {
      input.keyDown(key, INJECTED);
      // Older releases only set the flag, and do not wait.
      if (duration || (long && api >= 33)) await sleep(duration || longPressMs(system));
      if (long) log.write("I", "StandInKeys", `long KEYCODE_${key}`, "main");
      input.keyUp(key, INJECTED);
    }
  },
  async keycombination({ args }, { input, api }) {
    const duration = Number(args.options([], api >= 33 ? ["-t"] : []).get("-t") ?? 0);
    const unknown = args.rest.find((word) => keyOf(word) === "UNKNOWN");
    if (unknown) throw new Thrown(`Unknown keycode: ${unknown}`);
    const keys = args.rest.map(keyOf);
    if (keys.length < 2) throw new Thrown("keycombination requires at least 2 keycodes");
    for (const key of keys) input.keyDown(key, INJECTED);
    await sleep(duration);
    for (const key of keys) input.keyUp(key, INJECTED);
  },
  text({ args }, { input, api }) {
    const text = args.required().replaceAll("%s", " ");
    // Android 9 counts the words. Later releases type the first and drop the rest.
    if (api < 29 && args.rest.length > 0) throw invalid("text");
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
  const known = Object.fromEntries(
    Object.entries(verbs).filter(([name]) => system.api >= (SINCE[name] ?? 0)),
  );
  if (system.api >= 31) return withVerbs(known)(call, system);
  if (!system.services.has("input")) {
    const missing = "ServiceManager$ServiceNotFoundException: No service published for: input";
    throw new Exit(1, `java.lang.IllegalStateException: android.os.${missing}`);
  }
  const verb = call.args.next() ?? "";
  const usage = "Usage: input [<source>] <command> [<arg>...]";
  const command = known[verb];
  if (!command) throw new Exit(0, `Error: Unknown command: ${verb}\n${usage}`);
  try {
    await command(call, system);
  } catch (error) {
    if (!String(error).includes("IllegalArgument")) throw error;
    throw new Exit(0, `Error: Invalid arguments for command: ${verb}\n${usage}`);
  }
};
