import { once } from "node:events";
import type { Agent, IncomingMessage, request } from "node:http";
import { DroidkilnError, type ErrorReport } from "../../schemas/errors.ts";
import { deviceUnreachable } from "../client/unreachable.ts";
import { signInLink, type Health, type LinkRequest, type Status } from "./protocol.ts";

export const ANSWER_TIMEOUT_MS = 5000;

/** Where a device's server is, and what lets us in. */
export interface Endpoint {
  url: string;
  token?: string;
}

export interface AgentEndpoint extends Endpoint {
  /** Makes the connections, as through a hop or with a pinned certificate. */
  agent?: Agent;
}

export function headersOf({ token }: Endpoint): Record<string, string> {
  return token === undefined ? {} : { authorization: `Bearer ${token}` };
}

export function unreachable({ url }: Endpoint, cause: unknown): DroidkilnError {
  return deviceUnreachable(url, cause);
}

/** Importing node:http as a module would also load `fetch`'s library, and node:https loads TLS. */
export function requestOf(url: string): typeof request {
  return (
    url.startsWith("https:")
      ? process.getBuiltinModule("node:https")
      : process.getBuiltinModule("node:http")
  ).request;
}

/** The server's answer, or the error that it sent. Health and status may carry one, and are answers. */
export async function readAnswer(
  endpoint: AgentEndpoint,
  response: IncomingMessage,
): Promise<unknown> {
  const { text } = process.getBuiltinModule("node:stream/consumers");
  let body: { state?: string; error?: ErrorReport } | undefined;
  try {
    body = Object(JSON.parse(await text(response))) as typeof body;
  } catch {
    // Reported below, with the status.
  }
  if (body && (body.state !== undefined || response.statusCode === 200)) return body;
  if (body?.error?.code)
    throw new DroidkilnError(body.error.code, body.error.message, body.error.hint);
  throw unreachable(endpoint, `something else does, with status ${response.statusCode ?? 0}.`);
}

/** Not `fetch`, which is slow to load for a health check and refuses some ports. */
async function call(endpoint: AgentEndpoint, path: string, body?: object): Promise<unknown> {
  const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  const options = { method: body ? "POST" : "GET", headers: headersOf(endpoint), signal };
  const sent = requestOf(endpoint.url)(`${endpoint.url}${path}`, {
    ...options,
    agent: endpoint.agent ?? false,
  });
  sent.on("error", () => undefined).end(body && JSON.stringify(body));
  const [response] = (await once(sent, "response").catch((error: unknown) => {
    throw unreachable(endpoint, signal.aborted ? `${ANSWER_TIMEOUT_MS / 1000} s passed.` : error);
  })) as [IncomingMessage];
  return readAnswer(endpoint, response);
}

export async function fetchHealth(endpoint: AgentEndpoint): Promise<Health> {
  return (await call(endpoint, "/health")) as Health;
}

export async function fetchStatus(endpoint: AgentEndpoint): Promise<Status> {
  return (await call(endpoint, "/api/status")) as Status;
}

/** `base` is the server's URL as the browser will see it. */
export async function requestLink(
  endpoint: AgentEndpoint,
  { viewOnly = false, base = endpoint.url }: { viewOnly?: boolean; base?: string },
): Promise<string> {
  const link: LinkRequest = { viewOnly, origin: new URL(base).origin };
  const { code } = (await call(endpoint, "/api/links", link)) as { code: string };
  return signInLink(base, code);
}
