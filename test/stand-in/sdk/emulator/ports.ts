import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Emulator } from "./emulator.ts";
import { fatal } from "./host.ts";
import type { Options } from "./options.ts";

const tokenFile = join(homedir(), ".emulator_console_auth_token");

/** console_auth.cpp: the file is made on first use, and an empty one switches the check off. */
function consoleToken(): string {
  if (!existsSync(tokenFile))
    writeFileSync(tokenFile, randomBytes(12).toString("base64"), { mode: 0o600 });
  return readFileSync(tokenFile, "utf8").trim();
}

/** console.cpp. */
function serveConsole(socket: Socket, emulator: Emulator): void {
  const say = (...lines: string[]) => socket.write(lines.map((line) => `${line}\r\n`).join(""));
  const welcome = "Android Console: type 'help' for a list of commands";
  let token: string;
  try {
    token = consoleToken();
  } catch {
    return void socket.destroy();
  }
  let admitted = token === "";
  if (admitted) say(welcome, "OK");
  else {
    say(
      "Android Console: Authentication required",
      "Android Console: type 'auth <auth_token>' to authenticate",
    );
    say("Android Console: you can find your <auth_token> in ", `'${tokenFile}'`, "OK");
  }
  const lines = createInterface({ input: socket }).on("error", () => socket.destroy());
  lines.on("line", (line) => {
    const [command, argument] = line.trim().split(/\s+/);
    if (command === "quit" || command === "exit") socket.end();
    else if (command === "ping") say("I am alive!", "OK");
    else if (command === "avd" && argument === "name") say(emulator.avd.name, "OK");
    else if (command === "auth" && !admitted) {
      admitted = argument === token;
      if (admitted) say(welcome, "OK");
      else if (argument === undefined) say("KO: missing authentication token");
      else say("KO: authentication token does not match ~/.emulator_console_auth_token");
    } else if (command === "kill" && admitted) {
      say("OK: killing emulator, bye bye", "OK");
      emulator.quit();
    } else if (admitted && (command === "grpc" || (command === "avd" && argument === "grpc"))) {
      void import("./grpc.ts").then(async ({ answerConsole }) =>
        socket.write(await answerConsole(command, argument)),
      );
    } else if (command) say("KO: unknown command, try 'help'");
  });
}

function candidates(options: Options): number[][] {
  const [port, ports] = [options.get("port"), options.get("ports")];
  if (ports !== undefined) {
    if (!/^\d+,\d+$/.test(ports)) fatal(`Failed to parse option: |${ports}|. See -help-ports.`);
    return [ports.split(",").map(Number)];
  }
  if (port === undefined) return Array.from({ length: 16 }, (_, n) => [5554 + 2 * n, 5555 + 2 * n]);
  if (!/^\d+$/.test(port))
    fatal(`option -port must be followed by an integer. '${port}' is not a valid input.`);
  return [[Number(port), Number(port) + 1]];
}

/** Opens the console and the adb port, on loopback only, and returns their numbers. */
export async function openPorts(emulator: Emulator, options: Options): Promise<number[]> {
  const listen = (server: Server, port?: number) =>
    once(server.listen(port, "127.0.0.1"), "listening").catch(() => undefined);
  for (const ports of candidates(options)) {
    const console = createServer((socket) => serveConsole(socket, emulator));
    const adb = createServer((socket) =>
      emulator.system ? emulator.system.adb.accept(socket) : socket.destroy(),
    );
    if ((await listen(console, ports[0])) && (await listen(adb, ports[1]))) return ports;
    console.close();
  }
  return fatal("It seems too many emulator instances are running on this machine. Aborting.");
}
