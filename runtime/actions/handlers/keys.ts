import type { Acted } from "../../../schemas/generated/actions.ts";
import { act, type Report } from "../act.ts";
import type { Context, Handler } from "../context.ts";
import { keyCode, keyName } from "../input/keys.ts";

/** Returns a remark if the press could not be quite as asked. */
export async function pressKey(
  { session, signal }: Context,
  name: string | number,
  repeat = 1,
  holdMs?: number,
): Promise<string | undefined> {
  const press = { code: keyCode(name), repeat, holdMs };
  return (await session().keyInput(press)).press(press, signal);
}

export const key: Handler<"key"> = ({ key: given, repeat, holdMs, report }, context) => {
  const name = keyName(keyCode(given));
  return act(context, { report }, async () => {
    const remark = await pressKey(context, given, repeat, holdMs);
    return `Pressed ${name}${repeat > 1 ? ` ${repeat} times` : ""}.${remark ? ` ${remark}` : ""}`;
  });
};

function button(name: string): (args: { report: Report }, context: Context) => Promise<Acted> {
  return ({ report }, context) => key({ key: name, repeat: 1, report }, context);
}

export const home = button("HOME");
export const back = button("BACK");
export const recents = button("APP_SWITCH");
