import { STAGE_REPOSITORY, tagOf } from "../../schemas/docker.ts";
import type { Pruned, PruneOptions } from "../provision/prune.ts";
import { anyBuilderImage, hasVolume, HOME_MOUNT, NO_NETWORK, withRuntime } from "./builder.ts";
import { docker, type ImageDetails } from "./docker.ts";
import { glance, type ContainerImage } from "./images.ts";
import { labels, VOLUME } from "./layout.ts";
import { removeNeverStarted } from "./leftovers.ts";
import { allImages, buildsOn, isInUse, isLayerTag, unusedLayers, withLatest } from "./release.ts";

/** What the runtime says of the builders' volume. */
export interface PrunedVolume extends Pruned {
  /** The outputs that stay. */
  kept: string[];
}

/** The size of the layers that an image adds to the nearest one that it builds on. */
function ownBytes(image: ImageDetails, images: ImageDetails[]): number {
  const below = images.filter((other) => other.Id !== image.Id && buildsOn(image, other));
  return below.length === 0 ? 0 : image.Size - Math.max(...below.map(({ Size }) => Size));
}

async function removeTags(
  doomed: { tag: string; details: ImageDetails }[],
  images: ImageDetails[],
  { dryRun, all }: PruneOptions,
  result: Pruned,
): Promise<void> {
  // Children go before their parents.
  const depth = ({ details }: (typeof doomed)[number]): number => details.RootFS.Layers.length;
  for (const { tag, details } of doomed.sort((a, b) => depth(b) - depth(a))) {
    if (await isInUse(details)) {
      if (all) result.inUse.push(tag);
      continue;
    }
    const names = withLatest(tag, details);
    if (!dryRun) await docker(["rmi", ...names]);
    result.removed.push(tag);
    details.RepoTags = (details.RepoTags ?? []).filter((name) => !names.includes(name));
    if (details.RepoTags.length === 0) result.bytes += ownBytes(details, images);
  }
}

export async function pruneNamed(named: ContainerImage[], dryRun?: boolean): Promise<Pruned> {
  const result: Pruned = { removed: [], inUse: [], bytes: 0 };
  await removeTags(named, [], { images: [], all: true, dryRun }, result);
  return result;
}

async function pruneVolume(runtimeFile: string, options: PruneOptions): Promise<PrunedVolume> {
  const builderImage = await anyBuilderImage();
  if (builderImage) {
    const answer = await withRuntime(builderImage, runtimeFile, [HOME_MOUNT, NO_NETWORK], (call) =>
      call("container-prune", options),
    );
    const { removed, inUse, ...rest } = JSON.parse(answer) as PrunedVolume;
    const inVolume = (path: string): string => `${path} (volume ${VOLUME})`;
    return { ...rest, removed: removed.map(inVolume), inUse: inUse.map(inVolume) };
  }
  // With no image to read it through, nobody can tell what it holds.
  const goes = options.all === true && (await hasVolume());
  if (goes && !options.dryRun) await docker(["volume", "rm", VOLUME]);
  return { removed: goes ? [`volume ${VOLUME}`] : [], inUse: [], bytes: 0, kept: [] };
}

/** An image that was pulled or loaded goes only when it is named, or by `all` if it has our name. */
export async function pruneDocker(runtimeFile: string, options: PruneOptions): Promise<Pruned> {
  if (!(await glance(labels.layout))) return { removed: [], inUse: [], bytes: 0 };
  if (!options.dryRun) await removeNeverStarted();
  const images = await allImages();
  const { kept, ...result } = await pruneVolume(runtimeFile, options);
  const tagged = (among: ImageDetails[]): { tag: string; details: ImageDetails }[] =>
    among.flatMap((details) => (details.RepoTags ?? []).map((tag) => ({ tag, details })));
  const wasBuiltHere = (hash: string): boolean =>
    tagged(images).some(({ tag }) => tag.startsWith(`${STAGE_REPOSITORY}:snapshot-${hash}`));
  const unclaimed = tagged(images).filter(({ tag }) => {
    if (kept.map(tagOf).includes(tag)) return false;
    const [, hash] = /^droidkiln\/[^/]+:([\da-f]{12})$/.exec(tag) ?? [];
    return hash ? options.all || wasBuiltHere(hash) : tag.startsWith(`${STAGE_REPOSITORY}:`);
  });
  await removeTags(unclaimed, images, options, result);
  const layers = tagged(unusedLayers(images)).filter(({ tag }) => isLayerTag(tag));
  await removeTags(layers, images, options, result);
  return result;
}
