import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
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

export interface Reply {
  /** @default 200 */
  status?: number;
  type: string;
  body: string | Buffer;
  headers?: OutgoingHttpHeaders;
}

interface Endpoint {
  path: string;
  /** The least role that may call it. */
  needs: Role;
}

export interface Route extends Endpoint {
  method: "GET" | "POST";
  handle(call: Call): Reply | Promise<Reply>;
}

/** A byte stream, carried by a WebSocket. */
export interface Tunnel extends Endpoint {
  open(call: Call): Promise<Duplex>;
}

export function json(value: unknown, status?: number): Reply {
  return { status, type: "application/json", body: `${JSON.stringify(value)}\n` };
}

/** The request's body, which is a JSON object or empty. */
export async function readFields(request: IncomingMessage): Promise<Record<string, unknown>> {
  let body = Buffer.alloc(0);
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    body = Buffer.concat([body, chunk as Buffer]);
    if (body.length <= limits.bodyBytes) continue;
    const message = `The request's body is over ${limits.bodyBytes} bytes.`;
    throw new DroidkilnError("BODY_TOO_LARGE", message, "Send less.");
  }
  let value: unknown;
  try {
    value = JSON.parse(body.toString() || "{}");
  } catch {
    // The parser's message would quote the body, which may hold a secret.
  }
  if (value instanceof Object && !Array.isArray(value)) return value as Record<string, unknown>;
  throw badRequest("The request's body is not a JSON object.");
}
