// The emulator's text console, which is the only way to turn gRPC on once it runs.
import { readFile } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { codeOf, DroidkilnError, messageOf } from "../../../schemas/errors.ts";

const TIMEOUT_MS = 10_000;
const LONGEST_REPLY = 16 * 1024;
const GREETING = "Android Console: ";
/** A line that only starts with OK is not the end. */
const LAST_LINE = /^(OK|KO\b.*)\r?\n/m;
const AS_ITS_USER = "Run this as the user who started the emulator, with the same HOME.";

function refused(message: string, hint: string): DroidkilnError {
  return new DroidkilnError("CONSOLE_REFUSED", message, hint);
}

function noConsole(port: number, why: string): DroidkilnError {
  return new DroidkilnError(
    "DEVICE_NOT_FOUND",
    `Port ${port} is no emulator's console: ${why}.`,
    "Start the emulator. Its console port is in its window's title, as in `-d avd:5554`.",
  );
}

async function* repliesOf(socket: Socket): AsyncGenerator<string, void> {
  let text = "";
  for await (const chunk of socket.setEncoding("utf8")) {
    text += String(chunk);
    if (text.length > LONGEST_REPLY) throw new Error("it says too much");
    if (!LAST_LINE.test(text)) continue;
    yield text;
    text = "";
  }
}

/** Always this file, whichever one the greeting names. */
async function readToken(): Promise<string> {
  const file = join(homedir(), ".emulator_console_auth_token");
  const token = (await readFile(file, "utf8").catch(() => "")).trim();
  if (/^[!-~]+$/.test(token)) return token;
  throw refused(`The console asks for a token, and ${file} holds none.`, AS_ITS_USER);
}

/** Runs one command. Nothing is sent until the port has greeted as an emulator. */
export async function tellConsole(
  port: number,
  command: string,
  signal: AbortSignal,
): Promise<string> {
  const socket = connect({ host: "127.0.0.1", port, signal });
  const timer = setTimeout(() => socket.destroy(new Error("it does not answer")), TIMEOUT_MS);
  const replies = repliesOf(socket);
  const ask = async (line?: string): Promise<string> => {
    if (line) socket.write(`${line}\n`);
    const reply = await replies.next().catch((error: unknown) => {
      throw noConsole(port, codeOf(error) === "ECONNREFUSED" ? "it is closed" : messageOf(error));
    });
    if (reply.done) throw noConsole(port, "it hung up");
    return reply.value;
  };
  try {
    const greeting = await ask();
    if (!greeting.startsWith(GREETING)) throw noConsole(port, "it greets as something else");
    const token = greeting.includes("Authentication required") ? await readToken() : undefined;
    if (token && /^KO/m.test(await ask(`auth ${token}`))) {
      throw refused(`The console on port ${port} does not take this user's token.`, AS_ITS_USER);
    }
    const said = await ask(command);
    const reply = token ? said.replaceAll(token, "(hidden)") : said;
    const [complaint] = /^KO.{0,200}/m.exec(reply) ?? [];
    if (!complaint) return reply;
    const hint = "Start the emulator with `-grpc 8554 -grpc-use-token` instead.";
    throw refused(`The console answered \`${command}\` with: ${complaint}`, hint);
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}
