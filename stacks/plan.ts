import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { buildNetworkOf } from "../schemas/build-network.ts";
import { DroidkilnError } from "../schemas/errors.ts";
import type { Lock } from "../schemas/generated/lock.ts";
import type { SdkLock } from "../schemas/generated/sdk.ts";
import { sha256OfFile } from "../schemas/hash.ts";
import { homeFolder } from "../schemas/home.ts";
import {
  baseOf,
  lockNeedsOf,
  readLock,
  requireCurrentLock,
  type LockRequest,
} from "../schemas/lock.ts";
import type { Mirror } from "../schemas/mirrors.ts";
import type { LoadedSpec } from "../schemas/spec/load.ts";
import type { Source } from "../schemas/spec/sources.ts";
import type { SourceLocations } from "../schemas/stages.ts";
import { checkApps } from "./check-apps.ts";
import type { AndroidSdkArgs } from "./components/android-sdk.ts";
import type { CustomizationArgs } from "./components/customization.ts";
import { runRuntime } from "./targets/run-runtime.ts";

export interface PlanOptions {
  mirrors?: Mirror[];
  acceptLicenses?: string[];
  base?: string;
  /** Keeps nothing: neither a new lock nor what was downloaded to make it. */
  dryRun?: boolean;
}

/** The arguments of the stages that take files. */
export interface ImagePlan {
  /** The base image, with its digest if the lock pins it. */
  base?: string;
  sdk: Pick<AndroidSdkArgs, "system" | "sources">;
  customization: Pick<CustomizationArgs, "changes" | "sources">;
}

function makeLock(spec: LoadedSpec, { mirrors = [], dryRun }: PlanOptions): Lock {
  const request: LockRequest = { ...lockNeedsOf(spec), mirrors, network: buildNetworkOf(spec) };
  const home = dryRun ? mkdtempSync(join(tmpdir(), "droidkiln-")) : homeFolder();
  try {
    const text = runRuntime("lock", home, request);
    if (!dryRun) writeFileSync(spec.lockFile, text);
    return JSON.parse(text) as Lock;
  } finally {
    if (dryRun) rmSync(home, { recursive: true });
  }
}

function requireAccepted({ licenses }: SdkLock, accepted: string[] = []): void {
  const open = licenses.map(({ id }) => id).filter((id) => !accepted.includes(id));
  if (open.length === 0) return;
  throw new DroidkilnError(
    "LICENSE_NOT_ACCEPTED",
    `The SDK packages need a licence that you have not accepted: ${open.join(", ")}.`,
    `Read it with \`droidkiln license ${open[0] ?? ""}\`. To accept, add ${open.map((id) => `--accept-license ${id}`).join(" ")} (stack config: acceptLicenses).`,
  );
}

/** Names files by their content, and remembers where each one is. */
function contentNamer(lock: Lock): { sources: SourceLocations; name: (source: Source) => string } {
  const sources: SourceLocations = {};
  const name = (source: Source): string => {
    if ("path" in source) {
      // A given checksum spares reading a whole ISO on every build. The stage checks it.
      const { path, sha256 = sha256OfFile(path) } = source;
      sources[sha256] = { path, name: basename(path), size: statSync(path).size };
      return sha256;
    }
    const { sha256 = "", size = 0 } = lock.downloads.find(({ url }) => url === source.url) ?? {};
    sources[sha256] = { url: source.url, size };
    return sha256;
  };
  return { sources, name };
}

/** Turns a spec and its lock into stage arguments. A missing lock is made; a stale one is an error. */
export function planImage(spec: LoadedSpec, options: PlanOptions = {}): ImagePlan {
  const lock = readLock(spec.lockFile) ?? makeLock(spec, options);
  requireCurrentLock(lock, spec);
  checkApps(spec, lock);
  const sdk = lock.sdk?.resolved;
  if (sdk) requireAccepted(sdk, options.acceptLicenses);

  const system = contentNamer(lock);
  const { name, sources } = contentNamer(lock);
  const { apps, files, certificates, armBridge } = spec.contents;
  const changes = {
    ...spec.preferences,
    apps: apps.map(({ apks, grant }) => ({ apks: apks.map(name), grant })),
    files: files.map((file) => ({ ...file, content: name(file.content) })),
    certificates: certificates.map(name),
    armBridge: armBridge && name(armBridge),
  };
  return {
    base: baseOf(lock, options.base),
    sdk: {
      system:
        "iso" in spec.origin ? { iso: system.name(spec.origin.iso) } : { sdk: sdk as SdkLock },
      sources: system.sources,
    },
    customization: { changes, sources },
  };
}
