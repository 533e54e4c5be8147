import { requireReference } from "../../schemas/docker.ts";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import type { PinnedBase } from "../../schemas/generated/lock.ts";
import { docker, inspectImage, LONG_MS, requireImage, type ImageDetails } from "./docker.ts";

/** Pulls the base if Docker lacks it. With `fresh`, also if it came from a registry before. */
export async function obtainBase(base: string, fresh: boolean): Promise<ImageDetails> {
  const present = await inspectImage(base);
  if (present && !(fresh && present.RepoDigests?.length)) return present;
  try {
    await docker(["pull", "--quiet", base], { timeoutMs: LONG_MS });
    return await requireImage(base);
  } catch (error) {
    // Docker's containerd store gives a digest even to an image that no registry has.
    if (present && /access denied|not found/.test(messageOf(error))) return present;
    throw new DroidkilnError(
      "BASE_UNAVAILABLE",
      `The base image ${base} cannot be had: ${messageOf(error)}`,
      "Check the name and `docker login`, or name another with --base (stack config: base).",
    );
  }
}

export function digestOf(base: string, { RepoDigests }: ImageDetails): string | undefined {
  const { repository, digest } = requireReference(base, "base");
  const pulledAs = RepoDigests?.map((text) => requireReference(text, "base")).find(
    // Docker drops "docker.io/library/" from a name.
    (other) => `/${repository}`.endsWith(`/${other.repository}`),
  );
  return digest ?? pulledAs?.digest;
}

export async function pinBase(image: string): Promise<PinnedBase> {
  const digest = digestOf(image, await obtainBase(image, true));
  if (digest) return { image: image.replace(/@.*/, ""), digest };
  throw new DroidkilnError(
    "BASE_UNAVAILABLE",
    `${image} has no digest, because it did not come from a registry.`,
    "Push it to one, or leave it out of the lock and give --base to `droidkiln build`.",
  );
}
