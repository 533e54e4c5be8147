import { readFileSync } from "node:fs";
import { certificatesIn } from "./certificates.ts";
import type { LoadedSpec } from "./spec/load.ts";

/** What a build takes from the spec's `network`, so that one setting serves it and the guest. */
export interface BuildNetwork {
  /** A URL. A proxy that the build host's environment names wins. */
  proxy?: string;
  /** As PEM. */
  authorities?: string;
}

/** Such a proxy runs beside the device, to watch it, and need not be there for a build. */
const BESIDE_THE_DEVICE = /^(localhost|127(\.\d+){3}|10\.0\.2\.2):/i;

export function buildNetworkOf({ proxy, contents }: LoadedSpec): BuildNetwork {
  // It is read here too, because a cloud's builder has no environment of the user's.
  const isOff = (process.env.no_proxy || process.env.NO_PROXY) === "*";
  const certificates = contents.certificates.flatMap((source) =>
    "path" in source ? certificatesIn(readFileSync(source.path)) : [],
  );
  return {
    proxy: proxy && !isOff && !BESIDE_THE_DEVICE.test(proxy) ? `http://${proxy}` : undefined,
    authorities: certificates.join("") || undefined,
  };
}
