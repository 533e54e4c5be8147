import pLimit from "p-limit";
import { findContainerImage, listContainerImages } from "../../runtime/container/images.ts";
import { pruneDocker, pruneNamed } from "../../runtime/container/prune.ts";
import { forgetDeadDevices } from "../../runtime/devices/registry.ts";
import { findImage } from "../../runtime/provision/images.ts";
import { pruneHome, type Pruned, type PruneOptions } from "../../runtime/provision/prune.ts";
import { codeOf } from "../../schemas/errors.ts";
import { homeFolder } from "../../schemas/home.ts";
import { formatBytes } from "../../schemas/sizes.ts";
import { RUNTIME_BUNDLE } from "../../stacks/targets/bundles.ts";
import { isVmImage, listVmImages } from "../build/vm/inventory.ts";
import { pruneVms } from "../build/vm/prune.ts";
import type { Outcome } from "../cli/outcome.ts";

async function pruneImages(home: string, { images, dryRun }: PruneOptions): Promise<Pruned[]> {
  const found = await pLimit(1).map(images, (reference) => findImage(home, reference));
  const isInDocker = (index: number): boolean => found[index]?.manifest.target === "docker";
  const bundles = images.filter((_, index) => !isInDocker(index));
  const tags = new Set(found.filter((_, index) => isInDocker(index)).map(({ folder }) => folder));
  const known = tags.size > 0 ? await listContainerImages() : [];
  const named = await Promise.all([...tags].map((tag) => findContainerImage(known, tag)));
  return [
    ...(bundles.length > 0 ? [await pruneHome(home, { images: bundles, dryRun })] : []),
    await pruneNamed(
      named.filter((image) => image !== undefined),
      dryRun,
    ),
  ];
}

async function pruneAll(home: string, options: PruneOptions): Promise<Pruned[]> {
  // First, because a dead device still holds its image.
  const dead = await forgetDeadDevices(home, options).catch((error: unknown) => {
    // A container can be removed only once its Docker is back.
    if (codeOf(error) === "DOCKER_UNAVAILABLE") return [];
    throw error;
  });
  return [
    { removed: dead.map((name) => `devices/${name}`), inUse: [], bytes: 0 },
    await pruneHome(home, options),
    await pruneDocker(RUNTIME_BUNDLE, options),
  ];
}

/** Each name is looked for among the VM images first. */
async function pruneEach(options: PruneOptions, backends?: string[]): Promise<Pruned[]> {
  const records = await listVmImages(backends);
  const ofVms = options.images.map((image) => records.find(isVmImage(image)));
  const references = ofVms.flatMap((record) => record?.reference ?? []);
  const images = options.images.filter((_, index) => !ofVms[index]);
  return [
    ...(images.length > 0 ? await pruneImages(homeFolder(), { ...options, images }) : []),
    ...(references.length > 0 ? [await pruneVms({ ...options, references, backends })] : []),
  ];
}

export async function prune(
  images: string[],
  { all, dryRun, backend: backends }: { all?: boolean; dryRun?: boolean; backend?: string[] },
): Promise<Outcome> {
  const options = { images, all, dryRun };
  const parts =
    images.length > 0
      ? await pruneEach(options, backends)
      : [await pruneVms({ all, dryRun, backends }), ...(await pruneAll(homeFolder(), options))];
  const result: Pruned = {
    removed: parts.flatMap(({ removed }) => removed),
    inUse: parts.flatMap(({ inUse }) => inUse),
    bytes: parts.reduce((sum, { bytes }) => sum + bytes, 0),
  };
  const lines = [
    ...result.removed.map((path) => `${dryRun ? "would remove" : "removed"} ${path}`),
    ...result.inUse.map((path) => `kept ${path}: a device, a fleet or a build is using it`),
    dryRun
      ? `At least ${formatBytes(result.bytes)} would be freed.`
      : `${formatBytes(result.bytes)} freed.`,
  ];
  return { json: result, text: lines.join("\n"), no: images.length > 0 && result.inUse.length > 0 };
}
