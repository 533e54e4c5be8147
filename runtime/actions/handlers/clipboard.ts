import { DroidkilnError } from "../../../schemas/errors.ts";
import type { Handler } from "../context.ts";
import type { Session } from "../session.ts";

/** From Android 10, an app in the background is given an empty clipboard. */
const LAST_API_THAT_TELLS = 28;

function unavailable(message: string, hint: string): Error {
  return new DroidkilnError("CLIPBOARD_UNAVAILABLE", message, hint);
}

async function askServer({ server }: Session, route: string, body: object): Promise<unknown> {
  if (await server.answers()) return server.call(`appium/device/${route}`, body);
  throw unavailable(
    "The clipboard needs the tree server, which does not run now.",
    "Run `droidkiln setup` for this device, or wait for its tests to end.",
  );
}

async function read(session: Session): Promise<string> {
  if (session.controller) return session.controller.readClipboard();
  if ((await session.api()) > LAST_API_THAT_TELLS)
    throw unavailable(
      "From Android 10 on, only the app in front may read the clipboard.",
      "Press the key `paste` in a field, and observe that.",
    );
  return Buffer.from(
    (await askServer(session, "get_clipboard", {})) as string,
    "base64",
  ).toString();
}

export const clipboard: Handler<"clipboard"> = async ({ text }, context) => {
  const session = context.session();
  if (text === undefined) return { text: await read(session) };
  if (session.controller) await session.controller.writeClipboard(text);
  else await askServer(session, "set_clipboard", { content: Buffer.from(text).toString("base64") });
  return { text: "Set the clipboard." };
};
