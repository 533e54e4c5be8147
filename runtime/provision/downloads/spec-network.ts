// A process builds one spec, and apt and containers learn of a proxy from the environment.
import { readFileSync } from "node:fs";
import type { BuildNetwork } from "../../../schemas/build-network.ts";
import { pemBlocksOf } from "../../../schemas/certificates.ts";

let adopted: BuildNetwork & { replaced?: NodeJS.ProcessEnv } = {};

/** This process and its children download as the spec's `network` says, until the result is called. */
export function adoptNetwork({ proxy, authorities }: BuildNetwork = {}): () => void {
  const before = adopted;
  const { http_proxy = "", https_proxy = "" } = process.env;
  const hasOwn = Object.entries(process.env).some(
    ([name, value]) => value && value !== proxy && /^https?_proxy$/i.test(name),
  );
  adopted = { authorities };
  if (proxy && !hasOwn) {
    adopted = { authorities, proxy, replaced: { http_proxy, https_proxy } };
    process.env.http_proxy = process.env.https_proxy = proxy;
  }
  return () => {
    Object.assign(process.env, adopted.replaced);
    adopted = before;
  };
}

export const adoptedNetwork = (): BuildNetwork => adopted;

/** For a child that must not go through the spec's proxy. */
export const usersEnvironment = (): NodeJS.ProcessEnv => ({ ...process.env, ...adopted.replaced });

function namedInEnvironment(): string {
  try {
    return readFileSync(process.env.NODE_EXTRA_CA_CERTS ?? "", "utf8");
  } catch {
    // Node has warned already if the file cannot be read.
    return "";
  }
}

/** The user's own certificate authorities and the spec's, as PEM. */
export function extraAuthorities(): string {
  return pemBlocksOf(`${namedInEnvironment()}\n${adopted.authorities ?? ""}`).join("\n");
}
