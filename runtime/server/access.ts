import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { DroidkilnError } from "../../schemas/errors.ts";
import { SESSION_HEADER, type Role } from "./protocol.ts";
import { newSecret } from "./token.ts";

export const LINK_LIFETIME_MS = 15 * 60_000;
/** Of unused links, of sessions and of proxies' origins. Past it, the oldest goes. */
const MOST_KEPT = 256;

type SessionRole = Extract<Role, "viewer" | "operator">;
type Request = Pick<IncomingMessage, "headers">;

/** Marks a lease's token, so that even a server that never knew it can say what became of it. */
const LEASE_TOKEN_PREFIX = "lease.";

export interface Grant {
  role: Role;
  /** Ends with a lease. All that its holder has handed on ends with it. */
  until?: AbortSignal;
}

const holds = (grant?: Partial<Grant>): boolean => grant !== undefined && !grant.until?.aborted;

export function leaseLost(cause = "it is over, or the device's server has restarted"): Error {
  return new DroidkilnError(
    "LEASE_LOST",
    `This lease no longer holds the device: ${cause}.`,
    "Acquire a device again. What was on this one is gone.",
  );
}

/** Secrets are compared and looked up by digest, so timing tells nothing about them. */
const digest = (secret: string): string => createHash("sha256").update(secret).digest("base64");

const bearerOf = ({ headers }: Request): string =>
  /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";

function dropOldest(kept: Map<string, unknown>): void {
  const [oldest = ""] = kept.keys();
  if (kept.size > MOST_KEPT) kept.delete(oldest);
}

/** Named after the port that the browser sees, so that devices on one host do not clash. */
function cookieName({ headers }: Request): string {
  return `droidkiln-${/:(\d+)$/.exec(headers.host ?? "")?.[1] ?? "web"}`;
}

function cookiesOf(request: Request): string[] {
  const prefix = `${cookieName(request)}=`;
  return (request.headers.cookie ?? "")
    .split(/;\s*/)
    .filter((pair) => pair.startsWith(prefix))
    .map((pair) => pair.slice(prefix.length));
}

function sessionKeyOf({ headers }: Request): string {
  const [name, key = ""] = (headers["sec-websocket-protocol"] ?? "").split(/,\s*/);
  return name === SESSION_HEADER ? key : String(headers[SESSION_HEADER] ?? "");
}

/**
 * Who may do what. A browser sends its cookies to every port of a host, so any other server there
 * sees them. A session is therefore a cookie, which no script can read, together with a key that the
 * page keeps in storage that only its own origin can read.
 */
export class Access {
  readonly #bearers = new Map<string, Grant>();
  readonly #links = new Map<string, Grant & { expires: number }>();
  readonly #sessions = new Map<string, Grant & { cookie: string }>();
  readonly #proxyOrigins = new Map<string, Pick<Grant, "until">>();
  #holder: (Grant & { token: string }) | undefined;

  constructor(token: string) {
    this.admit(token, "owner");
  }

  admit(secret: string, role: Role): void {
    this.#bearers.set(digest(secret), { role });
  }

  /** A token for a lease's holder. It takes the place of the last one. */
  admitHolder(until: AbortSignal): string {
    const token = LEASE_TOKEN_PREFIX + newSecret();
    this.#holder = { role: "owner", until, token: digest(token) };
    return token;
  }

  /** Whether the request bears one of the secrets that were admitted, which no lease is. */
  isAdmitted(request: Request): boolean {
    return this.#bearers.has(digest(bearerOf(request)));
  }

  /** Throws for the token of a lease that is over. */
  grantOf(request: Request): Grant {
    const bearer = bearerOf(request);
    const known = this.#bearers.get(digest(bearer));
    if (known) return known;
    if (bearer.startsWith(LEASE_TOKEN_PREFIX)) {
      if (this.#holder?.token !== digest(bearer)) throw leaseLost();
      this.#holder.until?.throwIfAborted();
      return this.#holder;
    }
    const session = this.#sessions.get(digest(sessionKeyOf(request)));
    return session && holds(session) && cookiesOf(request).map(digest).includes(session.cookie)
      ? session
      : { role: "anyone" };
  }

  requireOwnOrigin({ headers: { origin, host } }: Request): void {
    if (origin === undefined || holds(this.#proxyOrigins.get(origin))) return;
    if (host !== undefined && URL.parse(origin)?.host === host) return;
    throw new DroidkilnError(
      "ORIGIN_REFUSED",
      "Pages of other origins may not use this device.",
      "Behind a proxy that changes the Host header, make the link with `sign-in --origin URL`.",
    );
  }

  allowOrigin(origin: string, until?: AbortSignal): void {
    if (!until || !holds(this.#proxyOrigins.get(origin)))
      dropOldest(this.#proxyOrigins.set(origin, { until }));
  }

  /** The code of a link that signs one browser in, once. */
  issueCode(role: SessionRole, until?: AbortSignal): string {
    const code = newSecret();
    const expires = Date.now() + LINK_LIFETIME_MS;
    dropOldest(this.#links.set(digest(code), { role, until, expires }));
    return code;
  }

  redeem(code: string, request: Request): { key: string; setCookie: string } {
    const link = this.#links.get(digest(code));
    this.#links.delete(digest(code));
    if (!link || !holds(link) || link.expires < Date.now()) {
      throw new DroidkilnError(
        "LINK_INVALID",
        "This link has been used already, or has expired.",
        "`droidkiln view` makes a new one.",
      );
    }
    // The browser's other tabs still need the cookie that it has.
    const issued = new Set([...this.#sessions.values()].map(({ cookie }) => cookie));
    const cookie = cookiesOf(request).find((value) => issued.has(digest(value))) ?? newSecret();
    const key = newSecret();
    const { role, until } = link;
    dropOldest(this.#sessions.set(digest(key), { role, until, cookie: digest(cookie) }));
    const secure = request.headers.origin?.startsWith("https:") ? "; Secure" : "";
    return {
      key,
      setCookie: `${cookieName(request)}=${cookie}; HttpOnly; SameSite=Strict${secure}`,
    };
  }
}
