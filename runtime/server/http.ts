import {
  createServer,
  STATUS_CODES,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from "node:http";
import type { Duplex } from "node:stream";
import { createWebSocketStream, WebSocketServer } from "ws";
import { DroidkilnError, reportOf } from "../../schemas/errors.ts";
import { peerDeadline } from "../host/peer-deadline.ts";
import type { Access } from "./access.ts";
import { Connections } from "./connections.ts";
import { httpStatusOf } from "./errors.ts";
import { Allowance, limits } from "./limits.ts";
import { roles, type Role } from "./protocol.ts";
import { json, type Call, type Reply, type Route, type Tunnel } from "./route.ts";
import { splice } from "./splice.ts";

const commonHeaders = new Map(
  Object.entries({
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    // Far less than we wait, so that even a slow client is the one to close an idle connection.
    "keep-alive": `timeout=${limits.idleMs / 2000}`,
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
  }),
);

const callerLeft = new DroidkilnError("CANCELLED", "The caller has left.", "Send it again.");

function refusal(role: Role): Error {
  return role === "anyone"
    ? new DroidkilnError(
        "UNAUTHORIZED",
        "This needs the device's token, and the request has none or a wrong one.",
        "Send `Authorization: Bearer TOKEN`, or sign in with `droidkiln view`.",
      )
    : new DroidkilnError(
        "FORBIDDEN",
        role === "viewer" ? "This session is view-only." : "This needs the device's token.",
        "Ask whoever started the device.",
      );
}

function failure(cause: unknown): Reply & { status: number } {
  const error = reportOf(cause);
  return { ...json({ error }), status: httpStatusOf(error.code) };
}

export function send(response: ServerResponse, { status = 200, type, body, headers }: Reply): void {
  const length = Buffer.byteLength(body);
  response.writeHead(status, { "content-type": type, "content-length": length, ...headers });
  response.end(body);
}

function limitBody(request: IncomingMessage, ms: number): () => void {
  const lift = peerDeadline(ms, () => request.complete || request.socket.destroy());
  request.once("end", lift);
  return lift;
}

function refuseUpgrade(socket: Duplex, cause: unknown): void {
  const { status, type, body } = failure(cause);
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ""}`,
    "Connection: close",
    `Content-Type: ${type}`,
    `Content-Length: ${Buffer.byteLength(body)}`,
  ];
  socket.end(`${head.join("\r\n")}\r\n\r\n${body.toString()}`, () => socket.destroy());
}

/** Every request passes the same checks here, so a route has only its own work to do. */
export function createDeviceServer(
  access: Access,
  routes: Route[],
  tunnels: Tunnel[],
  connections = new Connections(),
): Server {
  const allowance = new Allowance();
  const webSockets = new WebSocketServer({ noServer: true, maxPayload: limits.messageBytes });

  function admit<E extends Route | Tunnel>(request: IncomingMessage, endpoints: E[]): [E, Call] {
    access.requireOwnOrigin(request);
    const { role } = access.grantOf(request);
    if (role !== "anyone" || access.isAdmitted(request)) connections.markKnown(request.socket);
    const [path = ""] = (request.url ?? "").split("?");
    const endpoint = endpoints.find((candidate) =>
      [path, path.replace(/[^/]+$/, "*")].includes(candidate.path),
    );
    // Health and signing in cost nothing, and must work during a flood.
    const isFree = role === "owner" && endpoint && "limitsItself" in endpoint;
    if (endpoint?.needs !== "anyone" && !isFree) allowance.countRequest(role);
    if (roles.indexOf(role) < roles.indexOf(endpoint?.needs ?? "viewer")) throw refusal(role);
    if (endpoint) return [endpoint, { request, role, parameter: path.replace(/.*\//, "") }];
    throw new DroidkilnError(
      "ROUTE_NOT_FOUND",
      `This server has no ${request.method ?? ""} ${path.slice(0, 200)}.`,
      "docs/devices.md and docs/agents.md list its routes.",
    );
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const ended = new AbortController();
    response.setHeaders(commonHeaders).once("close", () => ended.abort(callerLeft));
    response.once("close", connections.use(request.socket));
    let liftDeadline = limitBody(request, limits.requestMs);
    try {
      const method = request.method === "HEAD" ? "GET" : request.method;
      const candidates = routes.filter((route) => route.method === method);
      const [route, call] = admit(request, candidates);
      if (route.bodyMs) {
        liftDeadline();
        liftDeadline = limitBody(request, route.bodyMs);
      }
      const reply = await route.handle({ ...call, signal: ended.signal });
      if (typeof reply === "function") await reply(response);
      else send(response, reply);
    } catch (error) {
      if (!response.headersSent) send(response, failure(error));
      else if (!response.writableEnded) response.destroy();
    } finally {
      liftDeadline();
      if (!request.complete) limitBody(request, limits.requestMs);
      request.resume();
    }
  }

  async function upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const [tunnel, call] = admit(request, tunnels);
    connections.use(request.socket);
    socket.once("close", allowance.takeTunnel(call.role));
    const inner = await tunnel.open(call);
    inner.on("error", () => undefined);
    const abandon = (): void => void inner.destroy();
    if (socket.destroyed) return abandon();
    socket.once("close", abandon);
    webSockets.handleUpgrade(request, socket, head, (webSocket) => {
      socket.off("close", abandon);
      splice(createWebSocketStream(webSocket), inner);
    });
  }

  const server = createServer(
    {
      // Node's deadlines hang up on a peer when it is this process that was slow: see peerDeadline.
      ...{ headersTimeout: 0, requestTimeout: 0, keepAliveTimeout: 0 },
      // Frees the tunnels of a peer that has vanished.
      keepAlive: true,
      keepAliveInitialDelay: 60_000,
    },
    (request, response) => void answer(request, response),
  );
  server.on("connection", (socket) => connections.add(socket));
  return server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    upgrade(request, socket, head).catch((error: unknown) => refuseUpgrade(socket, error));
  });
}
