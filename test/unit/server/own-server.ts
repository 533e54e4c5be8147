// The device server as `serve` assembles it, in this process, so that a test can read its table.
// Its image has no disks: the guest fails, and the server goes on.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { request as plainRequest, type Agent, type Server } from "node:http";
import { request as tlsRequest } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { vi } from "vitest";
import * as http from "../../../runtime/server/http.ts";
import type { Route, Tunnel } from "../../../runtime/server/route.ts";
import { serve } from "../../../runtime/server/serve.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";
import { machineWith } from "../emulator/support.ts";
import { freePort } from "../../support/ports.ts";

export interface Table {
  server: Server;
  routes: Route[];
  tunnels: Tunnel[];
}

/** Of each server that was made, in order. */
export const tables: Table[] = [];

const { createDeviceServer } = http;
vi.spyOn(http, "createDeviceServer").mockImplementation((access, routes, tunnels, ...rest) => {
  const server = createDeviceServer(access, routes, tunnels, ...rest);
  tables.push({ server, routes, tunnels });
  return server;
});
vi.spyOn(console, "log").mockReturnValue();
for (const name of ["VIEWER_FILES", "WALL_FILES"])
  vi.stubGlobal(name, JSON.stringify({ "page.html": "" }));

export const TOKEN = "the-token-of-this-device";
const endings: Promise<unknown>[] = [];

export async function ownServer(variables: Record<string, string> = {}) {
  const manifest = {
    ...{ version: 1, id: "phone-0123456789ab", name: "phone", target: "qemu", display: "viewer" },
    ...{ createdAt: new Date().toISOString(), machine: machineWith({ engine: "qemu" }) },
    ...{ sources: {}, stages: [], apps: [] },
    customization: { settings: {}, apps: [], files: [], certificates: [], run: [] },
    android: { release: "9", api: 28, fingerprint: "", abis: ["x86_64"], engine: "" },
  };
  const image = writeFiles(scratchFolder(), { "manifest.json": JSON.stringify(manifest) });
  const [state, port] = [scratchFolder(), await freePort()];
  Object.assign(process.env, { DROIDKILN_TOKEN: TOKEN, ...variables });
  const ended = serve({
    ...{ image, state, address: "127.0.0.1", port, denied: [], screen: {} },
    ...{ persistent: false, cold: false, exitOnFailure: false },
  });
  endings.push(ended);
  const listens = () => existsSync(join(state, "server.json"));
  await Promise.race([ended, vi.waitUntil(listens, { timeout: 30_000, interval: 10 })]);
  return { ...tables.at(-1)!, url: `http://127.0.0.1:${port}`, port, state };
}

export async function closeAll() {
  process.emit("SIGHUP");
  await Promise.all(endings);
  for (const { server } of tables) server.close().closeAllConnections();
}

export interface Way {
  url: string;
  agent?: Agent;
}

/** The answer's status, headers and error code. `sent` is ended unless `write` takes it over. */
export async function ask(
  { url, agent }: Way,
  line: string,
  headers = {},
  write = (sent: ReturnType<typeof plainRequest>): unknown => sent.end(),
) {
  const [method, path] = line.split(" ");
  const upgrade = method === "UPGRADE" && {
    ...{ connection: "Upgrade", upgrade: "websocket", "sec-websocket-version": "13" },
    "sec-websocket-key": Buffer.alloc(16).toString("base64"),
  };
  const sent = (url.startsWith("https:") ? tlsRequest : plainRequest)(url + path, {
    ...{ method: upgrade ? "GET" : method, agent },
    headers: { ...upgrade, ...headers },
  });
  write(sent.on("error", String));
  const [response] = await Promise.race([once(sent, "response"), once(sent, "upgrade")]);
  const body = response.statusCode === 101 ? "" : await text(response);
  if (!sent.writableEnded) sent.destroy();
  const code = /^\{"error":\{"code":"(\w+)"/.exec(body)?.[1];
  return { status: response.statusCode, headers: response.headers, code, body };
}
