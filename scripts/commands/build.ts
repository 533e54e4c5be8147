import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { quote } from "shlex";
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
import { imageProviderOf, targetOf } from "../../stacks/providers/choice.ts";
import { argsOf, configOf, type BuildOptions, type PlaceOptions } from "../build/options.ts";
import { BuildProgress } from "../build/progress.ts";
import { withLocalStack, type BuiltImage } from "../build/local-stack.ts";
import { say, type Outcome } from "../cli/outcome.ts";
import { mirrorsOf, specFileOf } from "./inputs.ts";

/** A spec has one stack for each target and host or provider. */
function identityOf(
  file: string,
  target: TargetName,
  { ssh, sshHome, provider }: PlaceOptions,
): unknown[] {
  if (provider && provider !== "ssh") return [resolve(file), target, provider];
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

/** The program checks all this too, but only once Pulumi has started, and it cannot show a lock's download. */
async function checkEarly(
  file: string,
  args: DeviceImageArgs,
  options: BuildOptions,
): Promise<TargetName> {
  const spec = loadSpec(file);
  imageProviderOf(args);
  const target = chooseTarget(spec, { ...args, refresh: options.refresh });
  if (target === "docker") {
    for (const setting of ["base", "push"] as const)
      if (options[setting] !== undefined) requireReference(options[setting], setting);
    await requireDocker();
  }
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

/** Where the image is, and what to do with it. */
function describe(image: BuiltImage, target: TargetName, args: DeviceImageArgs): [string, string] {
  const start = `with: droidkiln start ${image.imageId}`;
  const host = args.ssh?.host;
  if (imageProviderOf(args)) return [` as ${image.location}`, "A VM made from it starts Android."];
  if (target === "kvm-vm") {
    const view = `droidkiln view --ssh ${quote(host ?? "localhost")}`;
    return [`, and installed on ${host ?? "this machine"}`, `See it with: ${view}`];
  }
  if (host) return [` on ${host}, in ${image.location}`, `Start it there ${start}`];
  const pushed = image.pushed ? `, and pushed as ${image.pushed}` : "";
  return [target === "docker" ? ` as ${image.location}${pushed}` : "", `Start it ${start}`];
}

export async function build(reference: string, options: BuildOptions): Promise<Outcome> {
  const start = performance.now();
  const file = specFileOf(reference);
  const given = argsOf(file, options);
  const config = options.provider === undefined && !options.config ? undefined : configOf(options);
  const target = await checkEarly(file, given, options);
  const args = { ...given, refresh: target === "qemu" ? undefined : await refreshStamp(options) };
  const progress = new BuildProgress();
  const image = await withLocalStack(identityOf(file, target, options), progress, (stack) =>
    options.preview ? stack.preview(args, config) : stack.up(args, config),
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
  const [where, next] = describe(image, target, args);
  return {
    json: {
      image: image.imageId,
      location: image.location,
      pushed: image.pushed,
      seconds: Math.round(elapsed) / 1000,
      stages,
    },
    text: `${image.imageId} is built and verified${where} (${formatDuration(elapsed)}).\n${next}`,
  };
}

export async function destroy(reference: string, options: PlaceOptions): Promise<Outcome> {
  const progress = new BuildProgress();
  const file = specFileOf(reference);
  const destroyed: TargetName[] = [];
  // The spec may be gone, or name another system by now, so it cannot tell the target.
  const chosen = targetOf(options);
  for (const target of chosen ? [chosen] : targetNames) {
    if (options.ssh && target === "docker") continue;
    const identity = identityOf(file, target, options);
    if (await withLocalStack(identity, progress, (stack) => stack.destroy()))
      destroyed.push(target);
  }
  const existed = destroyed.length > 0;
  const inVolume = destroyed.includes("docker")
    ? ", or `docker volume rm droidkiln` once Docker has no image of ours"
    : "";
  const kept =
    options.provider && options.provider !== "ssh"
      ? "VM images and downloads stay"
      : "Downloads stay cached";
  const text = existed
    ? `Destroyed. ${kept} until \`droidkiln prune\`${inVolume}.`
    : `\`droidkiln build\` has made nothing of ${reference} with these options.`;
  return { json: { destroyed: existed }, text, no: !existed };
}
