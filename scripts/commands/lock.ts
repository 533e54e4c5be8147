import { dirname } from "node:path";
import { pinBase } from "../../runtime/container/base.ts";
import { openDownloadStore } from "../../runtime/provision/download-store.ts";
import { adoptNetwork } from "../../runtime/provision/downloads/spec-network.ts";
import { makeLock } from "../../runtime/provision/make-lock.ts";
import { writeJson } from "../../runtime/host/files.ts";
import { pinBaseDisk } from "../../runtime/qcow2/base-disk.ts";
import { buildNetworkOf } from "../../schemas/build-network.ts";
import { requireReference } from "../../schemas/docker.ts";
import type { Lock } from "../../schemas/generated/lock.ts";
import { canonicalJson } from "../../schemas/hash.ts";
import { homeFolder } from "../../schemas/home.ts";
import { lockNeedsOf, readLock } from "../../schemas/lock.ts";
import type { Mirror } from "../../schemas/mirrors.ts";
import { resolveDisk } from "../../schemas/qcow2.ts";
import { formatBytes } from "../../schemas/sizes.ts";
import { loadSpec, type LoadedSpec } from "../../schemas/spec/load.ts";
import { shortPath } from "../../schemas/spec/problems.ts";
import { chooseTarget } from "../../schemas/targets.ts";
import { table, type Outcome } from "../cli/outcome.ts";
import { StatusLine } from "../cli/status-line.ts";
import { mirrorsOf, specFileOf } from "./inputs.ts";

export async function writeLock(
  spec: LoadedSpec,
  mirrors: Mirror[],
  previous?: Lock,
  bases?: Pick<Lock, "base" | "baseDisk">,
): Promise<{ pins: Lock; changed: boolean }> {
  // A build goes on in this process, and a cloud's API is not called through the spec's proxy.
  const leaveNetwork = adoptNetwork(buildNetworkOf(spec));
  const status = new StatusLine();
  const store = openDownloadStore(homeFolder(), mirrors, (line) => status.update(line));
  const pins = await makeLock({ ...lockNeedsOf(spec), mirrors, previous, ...bases }, store).finally(
    () => {
      status.clear();
      leaveNetwork();
    },
  );
  const changed = canonicalJson(pins) !== canonicalJson(previous);
  if (changed) await writeJson(spec.lockFile, pins);
  return { pins, changed };
}

/** A damaged lock must not stand in the way of `--update`. */
function readableLock({ lockFile }: LoadedSpec): Lock | undefined {
  try {
    return readLock(lockFile);
  } catch {
    return undefined;
  }
}

export async function lock(
  file: string,
  options: { update?: boolean; mirror?: string[]; base?: string; baseDisk?: string },
): Promise<Outcome> {
  const spec = loadSpec(specFileOf(file));
  chooseTarget(spec, { base: options.base, target: options.baseDisk && "kvm-vm" });
  const previous = options.update ? undefined : readLock(spec.lockFile);
  const pinned = readableLock(spec);
  const { base = pinned?.base?.image } = options;
  const again = options.update ? pinned?.baseDisk?.image : undefined;
  const disk = options.baseDisk ?? (again && resolveDisk(again, dirname(spec.lockFile)));
  if (base) requireReference(base, "base");
  adoptNetwork(buildNetworkOf(spec));
  const isNewBase = base && base !== previous?.base?.image;
  const { pins, changed } = await writeLock(spec, mirrorsOf(options), previous, {
    base: isNewBase ? await pinBase(base) : undefined,
    baseDisk: disk ? await pinBaseDisk(disk, spec.lockFile, mirrorsOf(options)) : undefined,
  });
  const rows = [
    ...(pins.sdk?.resolved.packages ?? []).map(({ path, revision, size }) => [
      `  ${path}@${revision}`,
      formatBytes(size),
    ]),
    ...[pins.base, pins.baseDisk].flatMap((pin) => (pin ? [[`  ${pin.image}@${pin.digest}`]] : [])),
    ...pins.downloads.map(({ url, size }) => [`  ${url}`, formatBytes(size)]),
  ];
  const heading = changed
    ? `Wrote ${shortPath(spec.lockFile)}.`
    : `${shortPath(spec.lockFile)} is up to date.`;
  return {
    json: { file: spec.lockFile, changed, lock: pins },
    text: `${heading}\n${table(rows)}`.trimEnd(),
  };
}
