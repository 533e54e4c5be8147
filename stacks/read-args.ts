import { parseCacheSettings, type CacheSettings } from "../schemas/cache.ts";
import { requireReference } from "../schemas/docker.ts";
import type { TargetName } from "../schemas/generated/manifest.ts";
import { readMirrors, type Mirror } from "../schemas/mirrors.ts";
import { optionalDuration } from "../schemas/sizes.ts";
import { loadSpec, type LoadedSpec } from "../schemas/spec/load.ts";
import { chooseTarget } from "../schemas/targets.ts";
import { vmFiles } from "../schemas/vm-settings.ts";
import type { DeviceImageArgs } from "./components/device-image-args.ts";
import { planImage, type ImagePlan } from "./plan.ts";
import { projectRoot } from "./project-root.ts";

export interface ImageArgs {
  spec: LoadedSpec;
  target: TargetName;
  mirrors: Mirror[];
  bootTimeoutMs?: number;
  cache?: CacheSettings;
  /** It may download a missing lock, so it waits until all else is checked. */
  makePlan: (dryRun: boolean) => ImagePlan;
}

/** Checks all that can be checked with no host. `loaded` spares reading the spec again. */
export function readImageArgs(args: DeviceImageArgs, loaded?: LoadedSpec): ImageArgs {
  const mirrors = readMirrors(args.mirrors);
  const bootTimeoutMs = optionalDuration(args.bootTimeout);
  const root = projectRoot();
  const cache = parseCacheSettings(args, root);
  const spec = loaded ?? loadSpec(args.spec, root);
  const target = chooseTarget(spec, args);
  if (args.push) requireReference(args.push, "push");
  vmFiles(args.vm);
  const { acceptLicenses } = args;
  const base = target === "docker" ? args.base : undefined;
  const makePlan = (dryRun: boolean): ImagePlan =>
    planImage(spec, { mirrors, acceptLicenses, base, dryRun });
  return { spec, target, mirrors, bootTimeoutMs, cache, makePlan };
}
