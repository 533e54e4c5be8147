import { DroidkilnError } from "./errors.ts";

/** Downloads whose URL starts with `prefix` come from `url` instead. */
export interface Mirror {
  prefix: string;
  url: string;
}

/** A URL fit for a message: no user name, password or query, any of which may be a secret. */
export function withoutSecrets(url: string): string {
  const parsed = URL.parse(url);
  if (!parsed) return "an invalid URL";
  return `${parsed.protocol}//${parsed.host}${parsed.pathname}`;
}

function badMirror(cause: string): DroidkilnError {
  return new DroidkilnError(
    "MIRROR_INVALID",
    cause,
    "Write PREFIX=URL, as in https://dl.google.com/=https://mirror.example/google/. " +
      "The URL may be http:, https: or file:///. Percent-encode a password's special characters.",
  );
}

/** Errors never repeat the text, which may hold a password. */
export function parseMirror(text: string): Mirror {
  const [, prefix, url] = /^([^=]*)=(.*)$/s.exec(text.trim()) ?? [];
  if (prefix === undefined || url === undefined) throw badMirror('A mirror has no "=".');
  if (!/^https?:\/\/\S+$/.test(prefix) || !URL.canParse(prefix)) {
    throw badMirror("A mirror's PREFIX is not the start of an http: or https: URL.");
  }
  if (!/^(https?:\/\/|file:\/\/\/)[^?#]*$/.test(url) || !URL.canParse(url)) {
    throw badMirror(`The mirror for ${withoutSecrets(prefix)} is not a URL without a query.`);
  }
  return { prefix, url };
}

export function mirrorsFromEnvironment(env: NodeJS.ProcessEnv = process.env): Mirror[] {
  return (env.DROIDKILN_MIRROR ?? "").split(/\s+/).filter(Boolean).map(parseMirror);
}

/** The given ones, each `PREFIX=URL`, and then the environment's. */
export function readMirrors(given: string[] = []): Mirror[] {
  return [...given.map(parseMirror), ...mirrorsFromEnvironment()];
}

/** A bare host gains its slash, so that `https://a.com` never matches `https://a.com.org/`. */
function closeHost(url: string): string {
  return /^\w+:\/\/[^/]+$/.test(url) ? `${url}/` : url;
}

/** The longest prefix wins, and of equal ones the first. */
export function applyMirrors(url: string, mirrors: readonly Mirror[]): string {
  const [best] = mirrors
    .map((mirror) => ({ prefix: closeHost(mirror.prefix), base: closeHost(mirror.url) }))
    .filter(({ prefix }) => closeHost(url).startsWith(prefix))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  if (!best) return url;
  const rest = url.slice(best.prefix.length);
  const atFolder = rest !== "" && (best.prefix.endsWith("/") || rest.startsWith("/"));
  return atFolder ? `${best.base.replace(/\/$/, "")}/${rest.replace(/^\//, "")}` : best.base + rest;
}
