import { isImageOutput, tagOf } from "../../schemas/docker.ts";
import type { DockerInspectionRequest, Inspection } from "../../schemas/stages.ts";
import { anyBuilderImage, HOME_MOUNT } from "./builder.ts";
import { tagsOf } from "./docker.ts";
import { labels, paths } from "./layout.ts";
import { runOnce } from "./run-once.ts";

/** Says what a Docker engine holds, and changes nothing. A stage that is an image needs its tag too. */
export async function inspectDocker(
  home: string,
  { script, ...request }: DockerInspectionRequest,
): Promise<Inspection> {
  const [image, tags] = await Promise.all([anyBuilderImage(), tagsOf(`label=${labels.layout}`)]);
  if (!image)
    return { home, arch: "x64", nodeVersion: process.versions.node, complete: [], claims: [] };
  const words = [
    "node",
    "--input-type=module",
    "-",
    JSON.stringify({ ...request, home: paths.home }),
  ];
  const output = await runOnce(image, words, [`${HOME_MOUNT},readonly`], script);
  const found = JSON.parse(output) as Inspection;
  const complete = found.complete.filter(
    (name) => !isImageOutput(name) || tags.includes(tagOf(name)),
  );
  return { ...found, home, complete };
}
