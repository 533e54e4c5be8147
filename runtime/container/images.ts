import { parseReference } from "../../schemas/docker.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import { parseStored } from "../../schemas/stored.ts";
import { dockerLines, inspectImage, inspectImages, type ImageDetails } from "./docker.ts";
import { labels, paths } from "./layout.ts";
import { runOnce } from "./run-once.ts";

/** A Docker that is far away or hung must not hold up commands that may not need it. */
const GLANCE_TIMEOUT_MS = 5000;

/** What a listing needs, with no container to read the manifest in. */
export type Summary = Pick<Manifest, "version" | "id" | "name" | "createdAt"> & { android: string };

export interface ContainerImage extends Summary {
  /** Its name in Docker. */
  tag: string;
  details: ImageDetails;
}

/** The ids of the images with a label, or nothing if Docker does not work here. `doctor` says why. */
export function glance(label: string): Promise<string[] | undefined> {
  const args = ["images", "--all", "--quiet", `--filter=label=${label}`];
  return dockerLines(args, { timeoutMs: GLANCE_TIMEOUT_MS }).catch(() => undefined);
}

function describe(details: ImageDetails, wanted?: string): ContainerImage[] {
  const summary = details.Config.Labels?.[labels.summary];
  if (!summary) return [];
  const names = [...(details.RepoTags ?? []), ...(details.RepoDigests ?? [])];
  const tag = wanted ?? names.find((name) => /^droidkiln\/.*:(?!latest$)/.test(name)) ?? names[0];
  return tag === undefined ? [] : [{ ...(JSON.parse(summary) as Summary), tag, details }];
}

/** Verified images, built here or pulled. The one that a name means comes first. Without Docker there are none. */
export async function listContainerImages(): Promise<ContainerImage[]> {
  const ids = (await glance(labels.summary)) ?? [];
  const images = (await inspectImages(ids)).flatMap((details) => describe(details));
  const rank = ({ name, tag, details }: ContainerImage): number =>
    Number(details.RepoTags?.includes(`droidkiln/${name}:latest`)) +
    Number(tag.startsWith("droidkiln/"));
  return images.sort((a, b) => rank(b) - rank(a) || b.createdAt.localeCompare(a.createdAt));
}

/** `reference` is an image's id, its name, or any name that it has in Docker. */
export async function findContainerImage(
  images: ContainerImage[],
  reference: string,
): Promise<ContainerImage | undefined> {
  const found =
    images.find(({ id }) => id === reference) ?? images.find(({ name }) => name === reference);
  if (found || images.length === 0 || !parseReference(reference)) return found;
  const details = await inspectImage(reference);
  return details && describe(details, reference)[0];
}

export async function readContainerManifest({ tag, details }: ContainerImage): Promise<Manifest> {
  if (details.Config.Labels?.[labels.layout] !== "1") {
    const message = `${tag} was built by a newer droidkiln.`;
    throw new DroidkilnError("FORMAT_TOO_NEW", message, "Upgrade droidkiln.");
  }
  const text = await runOnce(details.Id, ["cat", `${paths.image}/manifest.json`]);
  return parseStored("manifest", text, tag);
}
