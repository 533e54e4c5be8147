import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { DroidkilnError } from "../../schemas/errors.ts";
import { badRequest } from "./errors.ts";
import { limits } from "./limits.ts";
import type { Role } from "./protocol.ts";

export interface Call {
  request: IncomingMessage;
  role: Role;
  /** What stands for the `*` that ends the route's path. */
  parameter: string;
}

export interface RouteCall extends Call {
  /** Aborted once the answer has been sent, or its connection has gone. */
  signal: AbortSignal;
}

export interface Reply {
  /** @default 200 */
  status?: number;
  type: string;
  body: string | Buffer;
  headers?: OutgoingHttpHeaders;
}

/** An answer that is streamed. It writes its own status and type, and rejects if it has told of a failure. */
export type Writer = (response: ServerResponse) => Promise<void>;

interface Endpoint {
  path: string;
  /** The least role that may call it. */
  needs: Role;
}

export interface Route extends Endpoint {
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** It limits the calls that are under way, so the token's holder may send them at any rate. */
  limitsItself?: boolean;
  /** The time to send its body, if that is longer than usual. */
  bodyMs?: number;
  handle(call: RouteCall): Reply | Writer | Promise<Reply | Writer>;
}

/** A byte stream, carried by a WebSocket. */
export interface Tunnel extends Endpoint {
  open(call: Call): Promise<Duplex>;
}

export function json(value: unknown, status?: number): Reply {
  return { status, type: "application/json", body: `${JSON.stringify(value)}\n` };
}

const nestsDeeper = (value: unknown, most: number): boolean =>
  value instanceof Object &&
  (most === 0 || Object.values(value).some((inner) => nestsDeeper(inner, most - 1)));

/** The request's body, which is a JSON object or empty. */
export async function readFields(
  request: IncomingMessage,
  mostBytes = limits.bodyBytes,
): Promise<Record<string, unknown>> {
  const chunks: Buffer[] = [];
  let size = 0;
  const requireRoomFor = (bytes: number): void => {
    if (bytes <= mostBytes) return;
    const message = `The request's body is over ${mostBytes} bytes.`;
    throw new DroidkilnError("BODY_TOO_LARGE", message, "Send less.");
  };
  requireRoomFor(Number(request.headers["content-length"] ?? 0));
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    requireRoomFor((size += chunk.length));
  }
  let value: unknown;
  try {
    value = JSON.parse(Buffer.concat(chunks).toString() || "{}");
  } catch {
    // The parser's message would quote the body, which may hold a secret.
  }
  if (nestsDeeper(value, limits.bodyDepth))
    throw badRequest(`The request's body nests more than ${limits.bodyDepth} deep.`);
  if (value instanceof Object && !Array.isArray(value)) return value as Record<string, unknown>;
  throw badRequest("The request's body is not a JSON object.");
}
