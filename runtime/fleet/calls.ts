import { once } from "node:events";
import type { ClientRequest, IncomingMessage } from "node:http";
import { request } from "node:https";
import { codeOf, DroidkilnError } from "../../schemas/errors.ts";
import { peerDeadline } from "../host/peer-deadline.ts";
import { headersOf, readAnswer, unreachable, type AgentEndpoint } from "../server/client.ts";
import {
  LONGEST_WAIT_MS,
  type GrantedLease,
  type LeaseRequest,
  type LeaseStatus,
} from "./protocol.ts";

/** A host that runs many devices can be slow. */
const TIMEOUT_MS = 20_000;

interface CallOptions {
  body?: object;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** It keeps no process alive. */
  inBackground?: boolean;
}

function explain(endpoint: AgentEndpoint, error: unknown): unknown {
  if (error instanceof DroidkilnError) return error;
  if (!/CERT|SIGNATURE/.test(codeOf(error) ?? "")) return unreachable(endpoint, error);
  return new DroidkilnError(
    "FLEET_REFUSED",
    `What answers at ${endpoint.url} is not a device of this fleet.`,
    "The fleet is gone, or was made anew. Get its connection file again.",
  );
}

/** A device cuts a lost lease's connections, and a kept one may have been closed unnoticed. */
const wasStale = (sent: ClientRequest, error: unknown): boolean =>
  sent.reusedSocket && ["ECONNRESET", "EPIPE"].includes(codeOf(error) ?? "");

/**
 * Returns a response with status 200, and throws the error in any other. The call must be harmless
 * to repeat. That holds even for `acquire`, whose lost lease expires.
 */
export async function send(
  endpoint: AgentEndpoint,
  path: string,
  options: CallOptions = {},
): Promise<IncomingMessage> {
  const { body, signal, timeoutMs = TIMEOUT_MS, inBackground } = options;
  const sent = request(`${endpoint.url}${path}`, {
    ...{ method: body ? "POST" : "GET", headers: headersOf(endpoint), agent: endpoint.agent },
    signal,
  });
  if (inBackground) sent.once("socket", (socket) => socket.unref());
  const late = (): void => void sent.destroy(new Error(`${timeoutMs / 1000} s passed.`));
  sent.on("error", () => undefined).once("close", peerDeadline(timeoutMs, late));
  let response: IncomingMessage;
  try {
    [response] = (await once(sent.end(body && JSON.stringify(body)), "response")) as [
      IncomingMessage,
    ];
  } catch (error) {
    // Each try uses one kept connection up.
    if (wasStale(sent, error)) return send(endpoint, path, options);
    throw explain(endpoint, error);
  }
  if (response.statusCode !== 200) await readAnswer(endpoint, response);
  return response;
}

async function call<T>(endpoint: AgentEndpoint, path: string, options?: CallOptions): Promise<T> {
  return (await readAnswer(endpoint, await send(endpoint, `/api/lease${path}`, options))) as T;
}

export const leaseStatus = (endpoint: AgentEndpoint, timeoutMs?: number): Promise<LeaseStatus> =>
  call(endpoint, "", { timeoutMs });

export const waitUntilFree = (endpoint: AgentEndpoint): Promise<LeaseStatus> =>
  call(endpoint, "/wait", { inBackground: true, timeoutMs: LONGEST_WAIT_MS + TIMEOUT_MS });

export const requestLease = (endpoint: AgentEndpoint, body: LeaseRequest): Promise<GrantedLease> =>
  call(endpoint, "/acquire", { body });

export const changeLease = (
  endpoint: AgentEndpoint,
  change: "renew" | "release" | "drain",
): Promise<LeaseStatus> => call(endpoint, `/${change}`, { body: {} });
