// The files that are copied to hosts and into images. Each needs only Node.
import { sha256OfFile } from "../../schemas/hash.ts";
import { packagePath } from "../../schemas/package-root.ts";

export const RUNTIME_BUNDLE = packagePath("dist", "runtime.mjs");
export const INSPECT_BUNDLE = packagePath("dist", "inspect.mjs");
export const SERVER_BUNDLE = packagePath("dist", "server.mjs");

/** A bundle's name on a host, so that an old one can still release its stages after an upgrade. */
export const nameByContent = (bundle: string): string => `${sha256OfFile(bundle).slice(0, 16)}.mjs`;
