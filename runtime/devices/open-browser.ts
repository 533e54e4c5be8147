import { spawn } from "node:child_process";
import { createServer } from "node:http";
import { finishesWithin } from "../host/deadline.ts";
import { listen } from "../server/addresses.ts";
import { DEFAULT_ADDRESS, localUrl } from "../server/protocol.ts";
import { canTellPeers, objectionTo } from "./local-peer.ts";

const OPEN_TIMEOUT_MS = 20_000;

function opener(): string[] | undefined {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  if (BROWSER) return [BROWSER];
  if (DISPLAY || WAYLAND_DISPLAY) return [process.platform === "darwin" ? "open" : "xdg-open"];
  if (SSH_CONNECTION) return undefined;
  if (process.platform === "win32") return ["rundll32", "url.dll,FileProtocolHandler"];
  return process.platform === "darwin" ? ["open"] : undefined;
}

/** Settles when the opener ends, which some do only with the browser. */
function launch([program = "", ...args]: string[], url: string): Promise<void> {
  return new Promise((resolve, reject) => {
    spawn(program, [...args, url], { detached: true, stdio: "ignore" })
      .once("error", reject)
      .once("exit", (status) => (status === 0 ? resolve() : reject(new Error("No browser."))))
      .unref();
  });
}

/**
 * Returns whether a browser took the link. Every user can read a command line, and could spend the
 * link first, so the browser gets an address that reveals the link only to this user.
 */
export async function openInBrowser(link: string): Promise<boolean> {
  const command = opener();
  if (!command) return false;
  if (!canTellPeers()) return finishesWithin(launch(command, link), OPEN_TIMEOUT_MS);
  const server = createServer();
  const url = `${localUrl(DEFAULT_ADDRESS, await listen(server, DEFAULT_ADDRESS, 0))}/`;
  const taken = new Promise<void>((resolve, reject) => {
    server.on("request", (request, response) => {
      void objectionTo(request.socket).then((objection) => {
        if (objection === undefined) response.writeHead(303, { location: link }).end(resolve);
        else response.writeHead(403).end("Open the link that droidkiln is about to print.\n");
      });
    });
    launch(command, url).catch(reject);
  });
  const opened = await finishesWithin(taken, OPEN_TIMEOUT_MS);
  server.close().closeAllConnections();
  return opened;
}
