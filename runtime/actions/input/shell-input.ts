import { join as joinWords } from "shlex";
import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Point } from "../../../schemas/generated/actions.ts";
import type { AdbClient } from "../../android/adb-client.ts";
import { PICK_UP_MS, type Input, type Press, type Stroke } from "./input.ts";

const TIMEOUT_MS = 30_000;
const FIRST_API_WITH_DURATION = 35;
/** A call cannot be cancelled, so each is kept short. */
const KEYS_PER_CALL = 100;
/** `input` lifts the finger at full speed, so only a slow stroke leaves little momentum. */
const SCROLL_SLOWDOWN = 3;

/** Whether every character is on the keyboard that `input text` imitates. */
export function isOnKeyboard(text: string): boolean {
  return /^[\t\n -~]*$/.test(text);
}

/** `input text` turns %s into a space and has no escape for it, so a piece ends between the two. */
export function textPieces(text: string): string[] {
  return text
    .split(/(?<=%)(?=s)/)
    .flatMap((part) => part.match(new RegExp(`.{1,${KEYS_PER_CALL}}`, "gs")) ?? []);
}

/** Android's `input` command. A call is never cut short, which could leave a finger or key down. */
export class ShellInput implements Input {
  readonly #guest: AdbClient;
  readonly #api: number;

  constructor(guest: AdbClient, api: number) {
    this.#guest = guest;
    this.#api = api;
  }

  tap({ x, y }: Point): Promise<void> {
    return this.#input(["tap", x, y]);
  }

  stroke({ from, to, durationMs, kind }: Stroke): Promise<void> {
    const ms = {
      swipe: durationMs,
      drag: durationMs + PICK_UP_MS,
      scroll: durationMs * SCROLL_SLOWDOWN,
    }[kind];
    return this.#input(
      [kind === "drag" ? "draganddrop" : "swipe", from.x, from.y, to.x, to.y, ms],
      ms,
    );
  }

  async press({ code, repeat, holdMs }: Press, signal: AbortSignal): Promise<string | undefined> {
    const canTime = this.#api >= FIRST_API_WITH_DURATION;
    const hold = holdMs === undefined ? [] : canTime ? ["--duration", holdMs] : ["--longpress"];
    const perCall = holdMs === undefined ? KEYS_PER_CALL : 1;
    for (let left = repeat; left > 0; left -= perCall) {
      signal.throwIfAborted();
      await this.#input(
        ["keyevent", ...hold, ...Array<number>(Math.min(left, perCall)).fill(code)],
        holdMs,
      );
    }
    if (holdMs === undefined || canTime) return undefined;
    return "It was a standard long press: before Android 15, a key cannot be held for a given time.";
  }

  /** Only for text that is on the keyboard. */
  async type(text: string, signal: AbortSignal): Promise<void> {
    for (const piece of textPieces(text)) {
      signal.throwIfAborted();
      await this.#input(["text", piece]);
    }
  }

  async #input(words: (string | number)[], busyMs = 0): Promise<void> {
    const line = joinWords(["input", ...words.map(String)]);
    // Without its arguments, since typed text may be a password.
    const shownAs = `input ${String(words[0])}`;
    const { status, stdout, stderr } = await this.#guest.shell(line, {
      timeoutMs: TIMEOUT_MS + busyMs,
      shownAs,
    });
    // Before Android 12, a failure may end with status 0.
    const said = /^.*(Error|Exception:).*/m.exec(`${stdout.toString()}${stderr}`)?.[0];
    if (status === 0 && !said) return;
    throw new DroidkilnError(
      "INPUT_REFUSED",
      `Android refused \`${shownAs}\`: ${said ?? stderr.trim()}`,
      'Some phones need "USB debugging (Security settings)" in the developer options.',
    );
  }
}
