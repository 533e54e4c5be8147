// The runtime's commands for Docker. `docker-` ones run on the user's machine, `container-` ones inside.
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import type { DockerInspectionRequest, StageRequest } from "../../schemas/stages.ts";
import { writeJson } from "../host/files.ts";
import { paths } from "./layout.ts";
import type { PrunedVolume } from "./prune.ts";

export function containerCommands(
  home: string,
  report: (line: string) => void,
): Record<string, () => Promise<void>> {
  const read = async <T>(): Promise<T> => (await json(process.stdin)) as T;
  const answer = (value: unknown): void => console.log(JSON.stringify(value));
  return {
    async "docker-check"() {
      report(await (await import("./docker.ts")).requireDocker());
    },
    async "docker-inspect"() {
      const { inspectDocker } = await import("./inspect.ts");
      answer(await inspectDocker(home, await read<DockerInspectionRequest>()));
    },
    async "docker-stage"() {
      const { runDockerStage } = await import("./stage.ts");
      const { removeNeverStarted } = await import("./leftovers.ts");
      const request = await read<StageRequest>();
      await Promise.all([removeNeverStarted(), runDockerStage(home, request, report)]);
    },
    async "docker-release"() {
      const { releaseDockerStage } = await import("./release.ts");
      const gone = await releaseDockerStage(home, (await read<StageRequest>()).claim);
      report(gone ? "removed" : "kept, because something else uses it");
    },
    async "container-has"() {
      const { isComplete } = await import("../provision/store/contents.ts");
      answer(await isComplete(join(home, (await read<{ output: string }>()).output)));
    },
    async "container-release"() {
      const { releaseWithOrphans } = await import("../provision/store/outputs.ts");
      answer(await releaseWithOrphans(home, await read()));
    },
    async "container-cut"() {
      const { cutIntoLayers } = await import("./layers.ts");
      answer(await cutIntoLayers(join(home, (await read<{ output: string }>()).output)));
    },
    async "container-seal"() {
      const { MANIFEST_FILE } = await import("../provision/images.ts");
      const manifest = await read<Manifest>();
      await writeJson(join(paths.image, MANIFEST_FILE), manifest);
      await (await import("../provision/bill-of-materials.ts")).writeBill(paths.image, manifest);
      await (await import("../provision/store/contents.ts")).recordContents(paths.image);
    },
    async "container-verify"() {
      answer(await (await import("./verify-inside.ts")).verifyInside(await read(), report));
    },
    async "container-prune"() {
      const { outputsOf, pruneHome } = await import("../provision/prune.ts");
      const pruned = await pruneHome(home, await read());
      const kept = (await outputsOf(home)).filter((output) => !pruned.removed.includes(output));
      answer({ ...pruned, kept } satisfies PrunedVolume);
    },
    async "container-prepare"() {
      await (await import("./entry.ts")).prepareContainer(process.argv.slice(4), report);
    },
  };
}
