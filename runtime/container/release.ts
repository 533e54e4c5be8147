import { join } from "node:path";
import { isImageOutput, LAYER_REPOSITORY, tagOf } from "../../schemas/docker.ts";
import { keyOf } from "../../schemas/hash.ts";
import { stageOutput, type Claim } from "../../schemas/stages.ts";
import { withLock } from "../host/file-lock.ts";
import { removeClaim } from "../provision/store/claims.ts";
import { anyBuilderImage, HOME_MOUNT, NO_NETWORK, withRuntime } from "./builder.ts";
import { docker, dockerLines, inspectImage, inspectImages, type ImageDetails } from "./docker.ts";
import { labels } from "./layout.ts";

/** The release before it may wait for another build. */
const TURN_TIMEOUT_MS = 12 * 3600_000;

/** It names the image of a spec that was built last. */
export const latestTagOf = (tag: string): string => tag.replace(/:\w+$/, ":latest");

/** A stage's claim is in the volume. This one, here, keeps the runtime that will release it. */
export function runtimeClaimOf({ token, owner, runtime }: Claim): Claim {
  return { version: 1, output: "docker", token, owner: `docker:${owner}`, runtime };
}

/** Whether a container, running or stopped, is made from the image or from one that builds on it. */
export async function isInUse({ Id }: ImageDetails): Promise<boolean> {
  return (await dockerLines(["ps", "--all", "--quiet", `--filter=ancestor=${Id}`])).length > 0;
}

export const isLayerTag = (tag: string): boolean => tag.startsWith(`${LAYER_REPOSITORY}:`);

export function buildsOn(image: ImageDetails, parent: ImageDetails): boolean {
  return parent.RootFS.Layers.every((layer, index) => image.RootFS.Layers[index] === layer);
}

export async function allImages(): Promise<ImageDetails[]> {
  const ids = await dockerLines(["images", "--quiet", `--filter=label=${labels.layout}`]);
  return inspectImages([...new Set(ids)]);
}

/** The kept layers that none of the other images builds on. */
export function unusedLayers(images: ImageDetails[]): ImageDetails[] {
  const users = images.filter(({ RepoTags }) => RepoTags?.some((tag) => !isLayerTag(tag)));
  return images.filter(
    (layer) => layer.RepoTags?.some(isLayerTag) && !users.some((user) => buildsOn(user, layer)),
  );
}

/** The names that go together: a tag, and `latest` if that is the same image. */
export function withLatest(tag: string, { RepoTags }: ImageDetails): string[] {
  const latest = latestTagOf(tag);
  return latest !== tag && RepoTags?.includes(latest) ? [latest, tag] : [tag];
}

async function removeUnusedLayers(isOwn: (layer: ImageDetails) => boolean): Promise<void> {
  for (const layer of unusedLayers(await allImages())) {
    if (!isOwn(layer) || (await isInUse(layer))) continue;
    await docker(["rmi", ...(layer.RepoTags ?? []).filter(isLayerTag)]);
  }
}

/** Removes a stage's image and the layers that only it had, unless a container uses it. */
async function removeImage({ output, stage }: Claim): Promise<boolean> {
  if (!isImageOutput(output)) return true;
  const tag = tagOf(output);
  const image = await inspectImage(tag);
  if (image && (await isInUse(image))) return false;
  if (image) await docker(["rmi", ...withLatest(tag, image)]);
  if (stage?.kind !== "snapshot") return true;
  if (image) await removeUnusedLayers((layer) => buildsOn(image, layer));
  else {
    // A capture that was cut short has laid down layers, and no image on top.
    const display = stageOutput("display-stack", stage.needs["display-stack"] ?? "");
    const below = await inspectImage(tagOf(display));
    if (below) await removeUnusedLayers((layer) => buildsOn(layer, below));
  }
  return true;
}

/** Returns the claims whose outputs are gone from the volume. */
async function releaseInVolume(home: string, claim: Claim): Promise<Claim[]> {
  const builderImage = await anyBuilderImage();
  if (!builderImage) return [claim];
  const runtimeFile = join(home, "runtime", claim.runtime ?? "");
  const answer = await withRuntime(builderImage, runtimeFile, [HOME_MOUNT, NO_NETWORK], (call) =>
    call("container-release", claim),
  );
  return JSON.parse(answer) as Claim[];
}

/** Gives up a claim, and removes the output if nothing else uses it. Returns whether it is gone. */
export function releaseDockerStage(home: string, claim: Claim): Promise<boolean> {
  // Two stages of one stack may lead to the same orphan, and Docker removes an image only once.
  const stack = keyOf(claim.owner.replace(/:\w+$/, ""));
  const lock = join(home, "locks", `release-${stack}.lock`);
  return withLock(lock, { timeoutMs: TURN_TIMEOUT_MS }, async () => {
    const released = await releaseInVolume(home, claim);
    let isGone = false;
    // Its own comes last.
    for (const each of released) isGone = await removeImage(each);
    for (const each of [...released, claim]) await removeClaim(home, runtimeClaimOf(each));
    return isGone;
  });
}
