import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { TargetName } from "../../schemas/generated/manifest.ts";
import { readLock, requireCurrentLock } from "../../schemas/lock.ts";
import { formatDuration, parseDuration } from "../../schemas/sizes.ts";
import { loadSpec } from "../../schemas/spec/load.ts";
import { shortPath } from "../../schemas/spec/problems.ts";
import type { DeviceImageArgs } from "../../stacks/components/device-image.ts";
import { BuildProgress } from "../build/progress.ts";
import { withLocalStack } from "../build/local-stack.ts";
import { say, type Outcome } from "../cli/outcome.ts";
import { mirrorsOf, specFileOf } from "./inputs.ts";

interface PlaceOptions {
  target?: TargetName;
  ssh?: string;
  sshKey?: string;
  sshHostKey?: string;
  sshHome?: string;
}

interface BuildOptions extends PlaceOptions {
  preview?: boolean;
  mirror?: string[];
  acceptLicense?: string[];
  bootTimeout?: string;
}

/** A spec has one stack for each target and host. */
const identityOf = (file: string, { target, ssh, sshHome }: PlaceOptions): unknown[] => [
  resolve(file),
  target ?? "qemu",
  ssh,
  sshHome,
];

function argsOf(file: string, options: BuildOptions): DeviceImageArgs {
  const {
    target,
    ssh: host,
    sshKey,
    sshHostKey: hostKey,
    sshHome: home,
    mirror,
    acceptLicense,
    bootTimeout,
  } = options;
  const privateKey = sshKey && readFileSync(sshKey, "utf8");
  const ssh = host ? { host, hostKey, privateKey, home } : undefined;
  return {
    spec: resolve(file),
    target,
    ssh,
    mirrors: mirror,
    acceptLicenses: acceptLicense,
    bootTimeout,
  };
}

/** The program checks all this too, but only once Pulumi has started, and it cannot show a lock's download. */
async function checkEarly(file: string, options: BuildOptions): Promise<string> {
  const spec = loadSpec(file);
  const mirrors = mirrorsOf(options);
  if (options.bootTimeout !== undefined) parseDuration(options.bootTimeout);
  const lock = readLock(spec.lockFile);
  if (lock) requireCurrentLock(lock, spec);
  if (!lock && !options.preview) {
    await (await import("./lock.ts")).writeLock(spec, mirrors);
    say(`Wrote ${shortPath(spec.lockFile)}. Commit it with the spec.`);
  }
  return spec.name;
}

export async function build(reference: string, options: BuildOptions): Promise<Outcome> {
  const start = performance.now();
  const file = specFileOf(reference);
  const name = await checkEarly(file, options);
  const progress = new BuildProgress();
  const image = await withLocalStack(identityOf(file, options), progress, (stack) =>
    options.preview ? stack.preview(argsOf(file, options)) : stack.up(argsOf(file, options)),
  );
  const { stages } = progress;
  if (!image) {
    const count = stages.filter(({ reason }) => reason).length;
    return {
      json: { stages },
      text: count > 0 ? `${count} of ${stages.length} stages would run.` : "No stage would run.",
    };
  }
  const elapsed = performance.now() - start;
  const where = options.ssh ? ` on ${options.ssh}, in ${image.location}` : "";
  return {
    json: {
      image: image.imageId,
      location: image.location,
      seconds: Math.round(elapsed) / 1000,
      stages,
    },
    text: `${image.imageId} is built and verified${where} (${formatDuration(elapsed)}).\nStart it${where && " there"} with: droidkiln start ${name}`,
  };
}

export async function destroy(reference: string, options: PlaceOptions): Promise<Outcome> {
  const progress = new BuildProgress();
  const existed = await withLocalStack(
    identityOf(specFileOf(reference), options),
    progress,
    (stack) => stack.destroy(),
  );
  const text = existed
    ? "Destroyed. Downloads stay cached until `droidkiln prune`."
    : `\`droidkiln build\` has made nothing of ${reference} with these options.`;
  return { json: { destroyed: existed }, text, no: !existed };
}
