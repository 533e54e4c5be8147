import { open } from "node:fs/promises";
import { STATUS_CODES } from "node:http";
import { unescape } from "node:querystring";
import { request } from "undici";
import { codeOf, DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import { withoutSecrets } from "../../../schemas/mirrors.ts";
import { MIB } from "../../../schemas/sizes.ts";
import { dispatcherFor } from "./proxy.ts";
import { adoptedNetwork } from "./spec-network.ts";

const MAX_REDIRECTS = 10;

export interface SourceRequest {
  /** The first byte wanted. The server may start from 0 all the same. */
  from?: number;
  /** Resume only if the file is still the one with this validator. */
  ifRange?: string;
  /** Without a checksum only TLS vouches for the bytes, so a redirect may not drop it. */
  hasChecksum: boolean;
  stallMs: number;
  signal?: AbortSignal;
}

export interface Source {
  /** Where in the file `body` starts. */
  start: number;
  /** Of the whole file. */
  size?: number;
  validator?: string;
  body: AsyncIterable<Buffer>;
  close(): Promise<void>;
}

/** A failure that another attempt may not meet. */
export class TransientError extends DroidkilnError {}

const NETWORK_HINT =
  "Check the network and HTTPS_PROXY, or name a mirror with --mirror PREFIX=URL. A rerun resumes.";

export function interrupted(url: string, cause: string): TransientError {
  const message = `Could not download ${withoutSecrets(url)}: ${cause}.`;
  const { proxy } = adoptedNetwork();
  const hint = proxy
    ? `It went through the spec's proxy, ${proxy}. NO_PROXY=* builds without that.`
    : NETWORK_HINT;
  return new TransientError("DOWNLOAD_FAILED", message, hint);
}

export function refused(url: string, cause: string, hint: string): DroidkilnError {
  const message = `Could not download ${withoutSecrets(url)}: ${cause}.`;
  return new DroidkilnError("DOWNLOAD_FAILED", message, hint);
}

const MISSING_HINT =
  "Check the URL and any mirror. If the publisher has withdrawn the file, run `droidkiln lock` again.";

function statusError(url: string, status: number): DroidkilnError {
  const cause = `HTTP ${status} ${STATUS_CODES[status] ?? ""}`.trim();
  if (status >= 500 || [408, 425, 429].includes(status)) return interrupted(url, cause);
  if (status === 407) return refused(url, cause, "Put USER:PASSWORD@ in the proxy's URL.");
  if (status === 401 || status === 403) {
    return refused(
      url,
      cause,
      "A mirror's URL may hold USER:PASSWORD@. Check them, and any proxy.",
    );
  }
  return notFound(url, cause);
}

function notFound(url: string, cause: string): DroidkilnError {
  const { message } = refused(url, cause, MISSING_HINT);
  return new DroidkilnError("DOWNLOAD_NOT_FOUND", message, MISSING_HINT);
}

function networkError(url: string, error: unknown, stallMs: number): DroidkilnError {
  if (error instanceof DroidkilnError) return error;
  const code = codeOf(error) ?? "";
  if (/^UND_ERR_(BODY|HEADERS)_TIMEOUT$/.test(code)) {
    return interrupted(url, `nothing arrived for ${stallMs / 1000} s`);
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    return refused(url, messageOf(error), "Name your CA's file in NODE_EXTRA_CA_CERTS.");
  }
  if (/\(407\)/.test(messageOf(error))) return statusError(url, 407);
  return interrupted(url, messageOf(error) || code);
}

async function openFile(url: URL, { from = 0, signal }: SourceRequest): Promise<Source> {
  const file = await open(url).catch((error: unknown) => {
    throw codeOf(error) === "ENOENT" ? notFound(url.href, "no such file") : error;
  });
  const { size, mtimeMs } = await file.stat();
  const start = from <= size ? from : 0;
  const body = file.createReadStream({ start, highWaterMark: MIB, signal });
  body.on("error", () => undefined);
  return { start, size, validator: String(mtimeMs), body, close: () => file.close() };
}

function authorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  const pair = Buffer.from(`${unescape(username)}:${unescape(password)}`);
  return { authorization: `Basic ${pair.toString("base64")}` };
}

async function openHttp(first: URL, url: URL, wanted: SourceRequest, hops = 0): Promise<Source> {
  const { from, ifRange, stallMs, signal } = wanted;
  const dispatcher = dispatcherFor(url);
  const close = (): Promise<void> => dispatcher.destroy();
  try {
    const { statusCode, headers, body } = await request(url.origin + url.pathname + url.search, {
      dispatcher,
      signal,
      headersTimeout: stallMs,
      bodyTimeout: stallMs,
      highWaterMark: MIB,
      headers: {
        "user-agent": "droidkiln",
        "accept-encoding": "identity",
        // Credentials go to the host that they were given for, and to none that it redirects to.
        ...authorization(url.origin === first.origin ? first : url),
        ...(from ? { range: `bytes=${from}-` } : {}),
        ...(from && ifRange ? { "if-range": ifRange } : {}),
      },
    });
    body.on("error", () => undefined);
    const header = (name: string): string | undefined => headers[name]?.toString();
    const location = header("location");
    if (statusCode >= 300 && statusCode < 400 && location) {
      await close();
      const next = redirectTarget(url, location, wanted, hops);
      return await openHttp(first, next, wanted, hops + 1);
    }
    const [, start, whole] = /^bytes (\d+)-\d+\/(\d+)?/.exec(header("content-range") ?? "") ?? [];
    const isPart = statusCode === 206;
    if (from && (statusCode === 416 || (isPart && Number(start) !== from))) {
      await close();
      return await openHttp(first, url, { ...wanted, from: 0 }, hops);
    }
    if (statusCode !== 200 && !isPart) throw statusError(first.href, statusCode);
    const size = isPart ? whole : header("content-length");
    const etag = header("etag");
    return {
      start: isPart ? (from ?? 0) : 0,
      size: size === undefined ? undefined : Number(size),
      validator: etag?.startsWith('"') ? etag : header("last-modified"),
      body: (async function* () {
        try {
          yield* body as AsyncIterable<Buffer>;
        } catch (error) {
          throw networkError(first.href, error, stallMs);
        }
      })(),
      close,
    };
  } catch (error) {
    await close();
    throw networkError(first.href, error, stallMs);
  }
}

function redirectTarget(url: URL, location: string, wanted: SourceRequest, hops: number): URL {
  const next = URL.parse(location, url.href);
  const hint = "Use the file's final URL, or a mirror.";
  if (hops >= MAX_REDIRECTS) throw refused(url.href, `over ${MAX_REDIRECTS} redirects`, hint);
  if (!next || !/^https?:$/.test(next.protocol)) {
    throw refused(url.href, "it redirects to something other than HTTP", hint);
  }
  if (!wanted.hasChecksum && url.protocol === "https:" && next.protocol === "http:") {
    throw refused(url.href, "it redirects from HTTPS to HTTP", "Give the file's sha256.");
  }
  return next;
}

/** Opens an http:, https: or file: URL. The caller must close the result. */
export async function openSource(url: string, wanted: SourceRequest): Promise<Source> {
  const parsed = URL.parse(url);
  if (parsed?.protocol === "file:") return openFile(parsed, wanted);
  if (parsed && /^https?:$/.test(parsed.protocol)) return openHttp(parsed, parsed, wanted);
  throw refused(url, "it is not an http:, https: or file: URL", "Correct the URL.");
}
