import { join } from "node:path";
import { isImageOutput, LAYER_REPOSITORY, tagOf } from "../../schemas/docker.ts";
import type { Claim } from "../../schemas/stages.ts";
import { removeClaim } from "../provision/store/claims.ts";
import { anyBuilderImage, HOME_MOUNT, NO_NETWORK, withRuntime } from "./builder.ts";
import { docker, dockerLines, inspectImage, inspectImages, type ImageDetails } from "./docker.ts";
import { labels } from "./layout.ts";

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

/** Removes a stage's image and the layers that only it had, unless a container uses it. */
async function removeImage(tag: string): Promise<boolean> {
  const image = await inspectImage(tag);
  if (!image) return true;
  if (await isInUse(image)) return false;
  await docker(["rmi", ...withLatest(tag, image)]);
  if (!tag.includes(":snapshot-")) return true;
  for (const layer of unusedLayers(await allImages())) {
    if (!buildsOn(image, layer) || (await isInUse(layer))) continue;
    await docker(["rmi", ...(layer.RepoTags ?? []).filter(isLayerTag)]);
  }
  return true;
}

/** Gives up a claim, and removes the output if nothing else uses it. Returns whether it is gone. */
export async function releaseDockerStage(home: string, claim: Claim): Promise<boolean> {
  const builderImage = await anyBuilderImage();
  const runtimeFile = join(home, "runtime", claim.runtime ?? "");
  const answer =
    builderImage &&
    (await withRuntime(builderImage, runtimeFile, [HOME_MOUNT, NO_NETWORK], (call) =>
      call("release", { claim }),
    ));
  const isFree = !answer?.startsWith("kept");
  const gone = isFree && (!isImageOutput(claim.output) || (await removeImage(tagOf(claim.output))));
  await removeClaim(home, runtimeClaimOf(claim));
  return gone;
}
