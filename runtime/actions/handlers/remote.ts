import { setTimeout as sleep } from "node:timers/promises";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { formatDuration } from "../../../schemas/sizes.ts";
import type { Controller } from "../../engines/emulator/controller.ts";
import { act } from "../act.ts";
import { badArguments, type Context, type Handler } from "../context.ts";
import { codeOn, evdevCodeFor, remoteKey, type RemoteKey } from "../input/remote-keys.ts";
import { pressKey } from "./keys.ts";

const MOST_PRESSES = 1000;
const LONGEST_MS = 240_000;

export interface Stroke {
  key: RemoteKey;
  /** A number is a hold of that many milliseconds. */
  how: "press" | "down" | "up" | number;
  times: number;
}

/** As in `ok`, `down*3`, `ok:800ms`, `ok:down` and `ok:up`. */
export function parseStroke(word: string): Stroke {
  const form = /^([\w/-]+)(?::(down|up)|(?::([1-9]\d{0,5})ms)?(?:\*([1-9]\d{0,5}))?)$/;
  const [, name, edge, holdMs, times = "1"] = form.exec(word) ?? [];
  if (name === undefined) {
    const hint = "Write ok, down*3, ok:800ms, ok:down or ok:up.";
    throw badArguments(`${JSON.stringify(word)} is no way to press a key.`, hint);
  }
  const how = (edge as "down" | "up" | undefined) ?? (holdMs ? Number(holdMs) : "press");
  return { key: remoteKey(name), how, times: Number(times) };
}

function requireShort(strokes: Stroke[], gapMs: number): void {
  const total = (cost: (stroke: Stroke) => number): number =>
    strokes.reduce((sum, stroke) => sum + stroke.times * cost(stroke), 0);
  const ms = total(({ how }) => gapMs + (typeof how === "number" ? how : 0));
  if (total(() => 1) <= MOST_PRESSES && ms <= LONGEST_MS) return;
  const message = `One call may have ${MOST_PRESSES} presses, and take ${formatDuration(LONGEST_MS)}.`;
  throw new DroidkilnError("LIMIT_REACHED", message, "Split it.");
}

/** The emulator's keyboard, and the keys that this call has put down on it. */
class Hands {
  readonly down = new Map<number, string>();
  readonly #controller: Controller;

  constructor(controller: Controller) {
    this.#controller = controller;
  }

  async strike(code: number, { key, how }: Stroke, signal: AbortSignal): Promise<undefined> {
    if (how !== "up") {
      this.down.set(code, key.name);
      await this.#controller.key(code, "down");
    }
    if (typeof how === "number") await sleep(how, undefined, { signal });
    if (how === "down") return;
    await this.#controller.key(code, "up");
    this.down.delete(code);
  }

  async letGo(): Promise<void> {
    await Promise.allSettled([...this.down.keys()].map((code) => this.#controller.key(code, "up")));
  }
}

/** May return a remark. */
type Press = () => Promise<string | undefined>;

/** Through adb, which knows more keys than the emulator's keyboard, but only whole presses. */
function throughAdb(context: Context, android: string, { key, how }: Stroke): Press {
  if (how === "down" || how === "up") {
    const message = `adb cannot send ${key.name}:${how}; only an emulator's own keyboard can.`;
    throw new DroidkilnError("INPUT_REFUSED", message, `Give a time, as in ${key.name}:800ms.`);
  }
  return () => pressKey(context, `KEYCODE_${android}`, 1, how === "press" ? undefined : how);
}

export const remote: Handler<"remote"> = async ({ keys, gapMs, report }, context) => {
  const words = keys.flatMap((each) => each.trim().split(/\s+/));
  const strokes = words.map(parseStroke);
  requireShort(strokes, gapMs);
  const { signal } = context;
  const session = context.session();
  const keyboard = await session.keyboard();
  const hands = session.controller && new Hands(session.controller);
  // Every key is checked before the first is pressed.
  const presses = strokes.flatMap((stroke): Press[] => {
    const { key, times } = stroke;
    if (session.hasAdb && key.android && !(keyboard && codeOn(keyboard, key)))
      return Array<Press>(times).fill(throughAdb(context, key.android, stroke));
    const code = evdevCodeFor(key, keyboard);
    return Array<Press>(times).fill(async () => hands?.strike(code, stroke, signal));
  });
  await session.requireKeyboard();
  return act(context, { report }, async () => {
    const remarks = new Set<string | undefined>();
    try {
      for (const [index, press] of presses.entries()) {
        if (index > 0) await sleep(gapMs, undefined, { signal });
        remarks.add(await press());
      }
      signal.throwIfAborted();
    } catch (error) {
      await hands?.letGo();
      throw error;
    }
    for (const name of hands?.down.values() ?? []) remarks.add(`${name} is held until ${name}:up.`);
    return [`Pressed ${words.join(" ")}.`, ...remarks].filter(Boolean).join(" ");
  });
};

/** An emulator that someone else started has a handler of its own. */
export const enableGrpc: Handler<"enableGrpc"> = (_args, { session }) => {
  if (session().controller) return Promise.resolve({ text: "gRPC is on already." });
  const hint = "Name an emulator by its console's port, as in `-d avd:5554`.";
  return Promise.reject(badArguments("This device was not chosen as an emulator.", hint));
};
