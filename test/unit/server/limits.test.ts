// What is past a stated limit is refused before the rest of it has come, and the server goes on.
import { once } from "node:events";
import { readdirSync } from "node:fs";
import type { ClientRequest } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { WebSocket } from "ws";
import { parseNodes, treeLimits } from "../../../runtime/actions/ui/nodes.ts";
import { limits } from "../../../runtime/server/limits.ts";
import { actionLimits } from "../../../schemas/actions/protocol.ts";
import { MIB } from "../../../schemas/sizes.ts";
import { keys, member } from "../fleet/support.ts";
import { ask, closeAll, ownServer, TOKEN } from "./own-server.ts";
import { freePort } from "../../support/ports.ts";

const owner = { authorization: `Bearer ${TOKEN}` };
let device: Awaited<ReturnType<typeof ownServer>>;

beforeAll(async () => {
  device = await ownServer({
    DROIDKILN_FLEET_KEYS: JSON.stringify(keys),
    DROIDKILN_FLEET_PORT: String(await freePort()),
  });
});
afterAll(closeAll);

/** Neither ends its request, so only a refusal that does not wait is heard. */
const announce = (bytes: number) => (sent: ClientRequest) =>
  sent.setHeader("content-length", bytes).flushHeaders();
const pour = (bytes: number) => (sent: ClientRequest) => sent.write(Buffer.alloc(bytes, " "));

it("refuses a body past its limit on each route that reads one", async () => {
  const most = {
    "POST /api/links": limits.bodyBytes,
    "POST /api/session": limits.bodyBytes,
    "POST /api/lease/acquire": limits.bodyBytes,
    "POST /api/actions/*": actionLimits.argumentBytes,
    "POST /mcp": actionLimits.argumentBytes,
    "PUT /api/files/*": actionLimits.uploadBytes,
  };
  for (const { method, path } of device.routes.filter((route) => route.method !== "GET")) {
    const [limit, line] = [most[`${method} ${path}`], `${method} ${path.replace("*", "home")}`];
    const { status } = await ask(device, line, owner, announce((limit ?? 2 ** 40) + 1));
    // Any other answers without its body.
    expect(status === 413, line).toBe(limit !== undefined);
    if (limit <= MIB) expect((await ask(device, line, owner, pour(limit + 1))).status).toBe(413);
  }
  expect((await ask(device, "GET /health", { long: "x".repeat(16 * 1024) })).status).toBe(431);
});

it("refuses an upload of no stated length at the limit, and keeps nothing of it", async () => {
  const { uploadBytes } = actionLimits;
  actionLimits.uploadBytes = 16 * MIB;
  const upload = (write) => ask(device, "PUT /api/files/a.apk", owner, write);
  expect((await upload(pour(16 * MIB + 1))).code).toBe("BODY_TOO_LARGE");
  expect(readdirSync(join(device.state, "transfers"))).toEqual([]);
  expect((await upload((sent) => sent.end("small"))).status).toBe(200);
  actionLimits.uploadBytes = uploadBytes;
});

it("refuses arguments that nest as deeply as their size allows", async () => {
  const deep = `${"[".repeat(200_000)}${"]".repeat(200_000)}`;
  const batches = `${'{"action":"batch","steps":['.repeat(20_000)}${"]}".repeat(20_000)}`;
  const headers = {
    ...owner,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const post = (path: string, body: string, more = {}) =>
    ask(device, `POST ${path}`, { ...headers, ...more }, (sent) => sent.end(body));
  const client = '"capabilities":{},"clientInfo":{"name":"a","version":"1"}';
  const rpc = (method: string, params: string) =>
    `{"jsonrpc":"2.0","id":1,"method":"${method}","params":{${params}}}`;
  const begun = await post("/mcp", rpc("initialize", `"protocolVersion":"2025-06-18",${client}`));
  const session = { "mcp-session-id": begun.headers["mcp-session-id"] };
  for (const [name, args] of [
    ["type", `{"text":${deep}}`],
    ["batch", `{"steps":[${batches}]}`],
    ["batch", `{"steps":[{"action":"type","text":${deep}}]}`],
    ["batch", `{"steps":[{"action":${deep}}]}`],
  ]) {
    expect((await post(`/api/actions/${name}`, args)).status, args.slice(0, 40)).toBe(400);
    const call = rpc("tools/call", `"name":"${name}","arguments":${args}`);
    expect((await post("/mcp", call, session)).body).toMatch(/BAD_(ARGUMENTS|REQUEST)/);
  }
});

it("closes a tunnel on a message past the limit", async () => {
  const { url } = await member();
  const headers = { authorization: `Bearer ${keys.ownerKey}` };
  const socket = new WebSocket(`${url}/api/tunnels/adb`, { headers }).on("error", String);
  await once(socket, "open");
  socket.send(Buffer.alloc(limits.messageBytes + 1));
  const echoed = once(socket, "message").then(() => "echoed");
  const closed = new Promise((resolve) => socket.once("close", () => resolve("closed")));
  expect(await Promise.race([echoed, closed])).toBe("closed");
});

it.each([
  ["characters", () => " ".repeat(treeLimits.characters)],
  ["nodes", () => "<n/>".repeat(treeLimits.nodes)],
  ["depth", () => "<n>".repeat(treeLimits.depth)],
])("refuses a tree past its limit on %s, before it has read the rest", (limit, content) => {
  expect(() => parseNodes(`<hierarchy>${content()}<<broken>`)).toThrow(`limit on ${limit}`);
});
