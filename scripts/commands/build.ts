import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { requireDocker } from "../../runtime/container/docker.ts";
import { writeJson } from "../../runtime/host/files.ts";
import { requireReference } from "../../schemas/docker.ts";
import type { TargetName } from "../../schemas/generated/manifest.ts";
import { homeFolder } from "../../schemas/home.ts";
import { readLock, requireCurrentLock } from "../../schemas/lock.ts";
import { formatDuration, parseDuration } from "../../schemas/sizes.ts";
import { loadSpec } from "../../schemas/spec/load.ts";
import { shortPath } from "../../schemas/spec/problems.ts";
import { chooseTarget, targetNames } from "../../schemas/targets.ts";
import type { DeviceImageArgs } from "../../stacks/components/device-image-args.ts";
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
  base?: string;
  refresh?: boolean;
  push?: string;
}

/** A spec has one stack for each target and host. */
function identityOf(file: string, target: TargetName, { ssh, sshHome }: PlaceOptions): unknown[] {
  const { DOCKER_HOST, DOCKER_CONTEXT } = process.env;
  const host = target === "docker" ? [DOCKER_HOST, DOCKER_CONTEXT] : [ssh, sshHome];
  return [resolve(file), target, ...host];
}

/** The time of the last --refresh. Later builds keep to it, and so go on sharing their layers. */
async function refreshStamp({ refresh, preview }: BuildOptions): Promise<string | undefined> {
  const file = join(homeFolder(), "refreshed.json");
  if (!refresh) {
    if (!existsSync(file)) return undefined;
    return (JSON.parse(readFileSync(file, "utf8")) as { at: string }).at;
  }
  const at = new Date().toISOString();
  if (!preview) await writeJson(file, { version: 1, at });
  return at;
}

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
    base: options.base,
    push: options.push,
  };
}

/** The program checks all this too, but only once Pulumi has started, and it cannot show a lock's download. */
async function checkEarly(file: string, options: BuildOptions): Promise<TargetName> {
  const spec = loadSpec(file);
  const target = chooseTarget(spec, options);
  for (const setting of ["base", "push"] as const)
    if (options[setting] !== undefined) requireReference(options[setting], setting);
  if (target === "docker") await requireDocker();
  const mirrors = mirrorsOf(options);
  if (options.bootTimeout !== undefined) parseDuration(options.bootTimeout);
  const lock = readLock(spec.lockFile);
  if (lock) requireCurrentLock(lock, spec);
  if (!lock && !options.preview) {
    await (await import("./lock.ts")).writeLock(spec, mirrors);
    say(`Wrote ${shortPath(spec.lockFile)}. Commit it with the spec.`);
  }
  return target;
}

export async function build(reference: string, options: BuildOptions): Promise<Outcome> {
  const start = performance.now();
  const file = specFileOf(reference);
  const target = await checkEarly(file, options);
  const refresh = target === "docker" ? await refreshStamp(options) : undefined;
  const args = { ...argsOf(file, options), refresh };
  const progress = new BuildProgress();
  const image = await withLocalStack(identityOf(file, target, options), progress, (stack) =>
    options.preview ? stack.preview(args) : stack.up(args),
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
  const tags =
    target === "docker"
      ? ` as ${image.location}${image.pushed ? `, and pushed as ${image.pushed}` : ""}`
      : "";
  return {
    json: {
      image: image.imageId,
      location: image.location,
      pushed: image.pushed,
      seconds: Math.round(elapsed) / 1000,
      stages,
    },
    text: `${image.imageId} is built and verified${where}${tags} (${formatDuration(elapsed)}).\nStart it${where && " there"} with: droidkiln start ${image.imageId}`,
  };
}

export async function destroy(reference: string, options: PlaceOptions): Promise<Outcome> {
  const progress = new BuildProgress();
  const file = specFileOf(reference);
  const destroyed: TargetName[] = [];
  // The spec may be gone, or name another system by now, so it cannot tell the target.
  for (const target of options.target ? [options.target] : targetNames) {
    if (options.ssh && target === "docker") continue;
    const identity = identityOf(file, target, options);
    if (await withLocalStack(identity, progress, (stack) => stack.destroy()))
      destroyed.push(target);
  }
  const existed = destroyed.length > 0;
  const inVolume = destroyed.includes("docker")
    ? ", or `docker volume rm droidkiln` once Docker has no image of ours"
    : "";
  const text = existed
    ? `Destroyed. Downloads stay cached until \`droidkiln prune\`${inVolume}.`
    : `\`droidkiln build\` has made nothing of ${reference} with these options.`;
  return { json: { destroyed: existed }, text, no: !existed };
}
