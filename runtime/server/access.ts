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

/** Secrets are compared and looked up by digest, so timing tells nothing about them. */
const digest = (secret: string): string => createHash("sha256").update(secret).digest("base64");

function dropOldest(kept: Map<string, unknown> | Set<string>): void {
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
  readonly #token: string;
  readonly #links = new Map<string, { role: SessionRole; expires: number }>();
  readonly #sessions = new Map<string, { role: SessionRole; cookie: string }>();
  readonly #proxyOrigins = new Set<string>();

  constructor(token: string) {
    this.#token = digest(token);
  }

  roleOf(request: Request): Role {
    const bearer = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
    if (bearer !== undefined && digest(bearer) === this.#token) return "owner";
    const session = this.#sessions.get(digest(sessionKeyOf(request)));
    return session && cookiesOf(request).map(digest).includes(session.cookie)
      ? session.role
      : "anyone";
  }

  requireOwnOrigin({ headers: { origin, host } }: Request): void {
    if (origin === undefined || this.#proxyOrigins.has(origin)) return;
    if (host !== undefined && URL.parse(origin)?.host === host) return;
    throw new DroidkilnError(
      "ORIGIN_REFUSED",
      "Pages of other origins may not use this device.",
      "Behind a proxy that changes the Host header, make the link with `sign-in --origin URL`.",
    );
  }

  allowOrigin(origin: string): void {
    dropOldest(this.#proxyOrigins.add(origin));
  }

  /** The code of a link that signs one browser in, once. */
  issueCode(role: SessionRole): string {
    const code = newSecret();
    dropOldest(this.#links.set(digest(code), { role, expires: Date.now() + LINK_LIFETIME_MS }));
    return code;
  }

  redeem(code: string, request: Request): { key: string; setCookie: string } {
    const link = this.#links.get(digest(code));
    this.#links.delete(digest(code));
    if (!link || link.expires < Date.now()) {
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
    dropOldest(this.#sessions.set(digest(key), { role: link.role, cookie: digest(cookie) }));
    const secure = request.headers.origin?.startsWith("https:") ? "; Secure" : "";
    return {
      key,
      setCookie: `${cookieName(request)}=${cookie}; HttpOnly; SameSite=Strict${secure}`,
    };
  }
}
