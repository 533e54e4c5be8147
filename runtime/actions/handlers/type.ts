import { DroidkilnError } from "../../../schemas/errors.ts";
import { act, lookIfPossible, lookUntil } from "../act.ts";
import { nameOf } from "../aim.ts";
import type { Context, Handler } from "../context.ts";
import { keyCode } from "../input/keys.ts";
import { isOnKeyboard } from "../input/shell-input.ts";
import { takesText } from "../ui/roles.ts";
import type { Screen, ScreenElement } from "../ui/screen.ts";
import { tapPoint } from "../ui/tap-point.ts";
import { findTarget } from "../ui/targets.ts";
import { pressKey } from "./keys.ts";

const FOCUS_MS = 1500;
const LARGEST_REQUEST = 64 * 1024;
const META_CTRL_ON = 0x1000;
/** A dump may not show how long a password is. */
const LONGEST_PASSWORD = 128;
/** The server's `keys` takes the outermost, which in Flutter is the view around the field. */
const INNERMOST_FOCUS = { strategy: "xpath", selector: "(//*[@focused='true'])[last()]" };

function untypable(message: string, hint: string): Error {
  return new DroidkilnError("TEXT_NOT_TYPABLE", `${message} Nothing was typed.`, hint);
}

function noField(message: string): Error {
  return new DroidkilnError(
    "NO_FIELD_IN_FOCUS",
    `${message} Nothing was typed.`,
    "Name the field as `target`; `observe` lists them.",
  );
}

function focusedField({ elements }: Screen): ScreenElement | undefined {
  return elements.find(({ role, states }) => takesText(role) && states.includes("focused"));
}

/** Waits for the focus to move, so that the text cannot land in the field that had it before. */
async function focusOn(
  context: Context,
  screen: Screen,
  element: ScreenElement,
): Promise<ScreenElement> {
  const earlier = focusedField(screen);
  if (earlier === element) return element;
  const { refs } = context.memory;
  refs.assign(screen);
  const earlierRef = earlier?.ref;
  const newlyFocused = (now: Screen): ScreenElement | undefined => {
    const field = focusedField(earlier ? refs.assign(now) : now);
    return earlier && field?.ref === earlierRef ? undefined : field;
  };
  await (await context.session().touchInput(screen)).tap(tapPoint(screen, element));
  const field = newlyFocused(await lookUntil(context, FOCUS_MS, (now) => !!newlyFocused(now)));
  if (field) return field;
  throw noField(`A tap on ${nameOf(element)} put no field in focus.`);
}

/** Nothing where the tree cannot tell: a game or a terminal draws its own fields. */
async function fieldInFocus(
  context: Context,
  seen: Screen | undefined,
): Promise<ScreenElement | undefined> {
  const screen = seen ?? (await lookIfPossible(context));
  const field = screen && focusedField(screen);
  if (field || !screen?.elements.length || screen.elements.some(({ role }) => role === "canvas"))
    return field;
  // A tap just before may not have taken effect yet.
  const late = focusedField(await lookUntil(context, FOCUS_MS, (now) => !!focusedField(now)));
  if (late) return late;
  throw noField("No field is in focus.");
}

/**
 * Through accessibility, which takes any character but sends no key events. It always replaces:
 * the server's own appending loses the old text of a field that has a hint.
 */
async function setText(context: Context, text: string): Promise<void> {
  // The server takes a backslash and an n at the end as a request to press Enter.
  const held = text.endsWith("\\n") ? "n" : "";
  const body = { text: held ? text.slice(0, -1) : text, replace: true };
  if (Buffer.byteLength(JSON.stringify(body)) > LARGEST_REQUEST)
    throw untypable(
      "With what it holds, the field would be over 64 KiB.",
      "Set the clipboard to a part at a time, and press the key `paste`.",
    );
  const { server } = context.session();
  const field = (await server.call("element", INNERMOST_FOCUS)) as { ELEMENT: string };
  await server.call(`element/${field.ELEMENT}/value`, body);
  if (held) await (await context.session().shellInput()).type(held, context.signal);
}

/** Leaves the cursor at the end of what is to stay. */
async function placeCursor(
  context: Context,
  { role, value = "" }: ScreenElement,
  clear: boolean,
): Promise<void> {
  const { server } = context.session();
  if (value === "" && !(clear && role === "password")) return;
  if (await server.answers()) {
    if (clear) await setText(context, "");
    else
      await server.call("appium/device/press_keycode", {
        keycode: keyCode("MOVE_END"),
        metastate: META_CTRL_ON,
      });
    return;
  }
  const input = await context.session().shellInput();
  const press = (name: string, repeat: number): Promise<unknown> =>
    input.press({ code: keyCode(name), repeat }, context.signal);
  await press("MOVE_END", 1);
  if (!clear) return;
  const length = role === "password" ? Math.max(value.length, LONGEST_PASSWORD) : value.length;
  // That key reaches only the end of the line.
  for (const name of ["DEL", "FORWARD_DEL"]) await press(name, length);
}

export const type: Handler<"type"> = async ({ text, target, clear, submit, report }, context) => {
  const byKeys = isOnKeyboard(text);
  if (/[\0\p{Cs}]/u.test(text))
    throw untypable(
      "The text holds a NUL or half of a surrogate pair.",
      "Send well-formed Unicode.",
    );
  if (!byKeys && !(await context.session().server.ready()))
    throw untypable(
      "Text beyond ASCII needs the tree server, which does not run here.",
      "Run `droidkiln setup` for this device.",
    );
  const requireAppendable = ({ role, value }: ScreenElement): void => {
    if (!byKeys && !clear && role === "password" && value)
      throw untypable(
        "Text beyond ASCII cannot be added to a password.",
        "Type the whole password with `clear`.",
      );
  };
  return act(
    context,
    { report, isAimed: target !== undefined || clear || !byKeys },
    async (seen) => {
      const element =
        seen && target !== undefined
          ? findTarget(seen, context.memory.refs, target, "field")
          : undefined;
      if (element) requireAppendable(element);
      const field = await (seen && element
        ? focusOn(context, seen, element)
        : fieldInFocus(context, seen));
      if (!field && (clear || !byKeys)) throw noField("This screen shows no field to set.");
      if (field) requireAppendable(field);
      context.signal.throwIfAborted();
      if (byKeys) {
        if (field) await placeCursor(context, field, clear);
        await (await context.session().shellInput()).type(text, context.signal);
      } else await setText(context, clear ? text : `${field?.value ?? ""}${text}`);
      if (submit) await pressKey(context, "ENTER");
      // Never the text itself, which may be a password.
      return `Typed the text${submit ? " and pressed Enter" : ""}.`;
    },
  );
};
