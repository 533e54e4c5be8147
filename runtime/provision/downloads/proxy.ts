import { rootCertificates } from "node:tls";
import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { DroidkilnError } from "../../../schemas/errors.ts";
import { adoptedNetwork, extraAuthorities } from "./spec-network.ts";

function variable(name: string): string {
  return process.env[name.toLowerCase()] || process.env[name] || "";
}

function proxyUrl(name: string): string {
  const value = variable(name).trim();
  if (value === "") return value;
  const url = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/.test(url) && URL.canParse(url)) return url;
  throw new DroidkilnError(
    "PROXY_INVALID",
    `${name} (or ${name.toLowerCase()}) is not an http: or https: URL.`,
    "Write http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, with the password percent-encoded.",
  );
}

/** Follows HTTP_PROXY, HTTPS_PROXY and NO_PROXY, except for loopback, which no proxy can reach. */
export function dispatcherFor(url: URL): Dispatcher {
  // A list replaces Node's own.
  const tls = adoptedNetwork().authorities ? { ca: [...rootCertificates, extraAuthorities()] } : {};
  if (/^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)) return new Agent({ connect: tls });
  return new EnvHttpProxyAgent({
    ...{ connect: tls, requestTls: tls },
    httpProxy: proxyUrl("HTTP_PROXY"),
    httpsProxy: proxyUrl("HTTPS_PROXY"),
    noProxy: variable("NO_PROXY"),
    // Most proxies refuse CONNECT to port 80.
    proxyTunnel: false,
  });
}
