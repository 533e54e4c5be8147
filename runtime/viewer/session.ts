import { codeOf, DroidkilnError, type ErrorReport } from "../../schemas/errors.ts";
import { connect } from "../client/connect.ts";
import { SESSION_HEADER, signInLink, type LinkRequest, type Status } from "../server/protocol.ts";

/** A proxy may serve the device below a path, so every URL is relative to the page. */
const base = new URL(".", location.href);
const STATUS_TIMEOUT_MS = 10_000;
/** As long as the server waits for a guest without KVM. */
const GUEST_TIMEOUT_MS = 300_000;

const slots = {
  tab: base.pathname,
  operator: `${base.pathname} operator`,
  viewer: `${base.pathname} viewer`,
};

/** A tab keeps its own session. A new tab takes the best that this browser has. */
let keys = [
  sessionStorage.getItem(slots.tab),
  localStorage.getItem(slots.operator),
  localStorage.getItem(slots.viewer),
].filter((key) => key !== null);

const sessionHeaders = (): Record<string, string> => ({ [SESSION_HEADER]: keys[0] ?? "" });

export const device = connect({ url: base, headers: sessionHeaders });

interface CallOptions {
  body?: object;
  token?: string;
  timeoutMs?: number;
}

export async function ask<T>(path: string, options: CallOptions = {}): Promise<T> {
  const { body, token, timeoutMs = GUEST_TIMEOUT_MS } = options;
  const response = await fetch(new URL(`api/${path}`, base), {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: token ? { authorization: `Bearer ${token}` } : sessionHeaders(),
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (response.ok) return (await response.json()) as T;
  const { error } = (await response.json()) as { error: ErrorReport };
  throw new DroidkilnError(error.code, error.message, error.hint);
}

/** Nothing, if this browser is not signed in. */
export async function readStatus(): Promise<Status | undefined> {
  while (keys.length > 0) {
    try {
      return await ask<Status>("status", { timeoutMs: STATUS_TIMEOUT_MS });
    } catch (error) {
      if (codeOf(error) !== "UNAUTHORIZED") throw error;
      keys.shift();
    }
  }
  return undefined;
}

export async function signInWithCode(code: string): Promise<void> {
  const { key } = await ask<{ key: string }>("session", { body: { code } });
  keys = [key];
  sessionStorage.setItem(slots.tab, key);
  localStorage.setItem(
    (await readStatus())?.role === "operator" ? slots.operator : slots.viewer,
    key,
  );
}

async function newCode(body: LinkRequest, token?: string): Promise<string> {
  return (await ask<{ code: string }>("links", { body, token })).code;
}

/** The token itself is not kept. */
export async function signInWithToken(token: string): Promise<void> {
  await signInWithCode(await newCode({}, token));
}

export async function viewOnlyLink(): Promise<string> {
  return signInLink(base.href, await newCode({ viewOnly: true }));
}

export function openVncSocket(): WebSocket {
  const url = new URL("api/tunnels/vnc", base).href.replace(/^http/, "ws");
  return new WebSocket(url, [SESSION_HEADER, keys[0] ?? "none"]);
}
