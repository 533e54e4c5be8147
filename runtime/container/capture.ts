import { join } from "shlex";
import { LAYER_REPOSITORY } from "../../schemas/docker.ts";
import type { Manifest } from "../../schemas/generated/manifest.ts";
import { keyOf } from "../../schemas/hash.ts";
import { installedPackages } from "../../schemas/apt.ts";
import { HOME_MOUNT, NO_NETWORK } from "./builder.ts";
import { inspectImage, requireImage } from "./docker.ts";
import { DEFAULT_ARGUMENTS, ENTRY } from "./entry.ts";
import type { Summary } from "./images.ts";
import type { Cut, Layer } from "./layers.ts";
import { labels, paths, SERVER_PORT, USER } from "./layout.ts";
import { AS_ROOT, type LayerJob } from "./package-layers.ts";
import { withWorkbench, type Workbench } from "./workbench.ts";

export interface Capture extends Cut {
  /** In the builders' volume. */
  bundle: string;
  /** The image that has the distribution's packages. */
  parent: string;
  /** On this machine. */
  serverFile: string;
  runtimeFile: string;
}

/** Root owns the files and anyone may read them, so a container can run as any user. */
const COPY_SCRIPT =
  'mkdir -p "$2" && tar -cC "$1" --null --no-recursion --hard-dereference --mode=a+rX,go-w -T - | tar -xpC "$2" --no-same-owner';

/** The files go from the volume to the layer within the Docker host, however far away that is. */
async function layFiles(
  parent: string,
  bundle: string,
  { name, identity, entries }: Layer,
  report: LayerJob["report"],
): Promise<string> {
  const { Id } = await requireImage(parent);
  const tag = `${LAYER_REPOSITORY}:${name}-${keyOf([Id, identity])}`;
  if (await inspectImage(tag)) return tag;
  report(`laying down the ${name} layer`);
  await withWorkbench(Id, [AS_ROOT, NO_NETWORK, `${HOME_MOUNT},readonly`], async (bench) => {
    const words = ["bash", "-o", "pipefail", "-c", COPY_SCRIPT, "bash", bundle, paths.image];
    await bench.exec(words, { stdin: entries.join("\0") });
    await bench.commit(tag);
  });
  return tag;
}

const server = ["node", paths.server];

/** Each commit takes its settings from the container, so the last one must set them all. */
const deviceSettings = [
  `USER ${USER}`,
  `ENTRYPOINT ${JSON.stringify(["tini", "--", ...ENTRY])}`,
  `CMD ${JSON.stringify(DEFAULT_ARGUMENTS)}`,
  `EXPOSE ${SERVER_PORT}`,
  `HEALTHCHECK --interval=10s --timeout=10s --start-period=10m CMD ${JSON.stringify([...server, "health"])}`,
];

async function seal(bench: Workbench, manifest: Manifest, tag: string): Promise<void> {
  await bench.exec(["node", paths.runtime, "container-seal"], { stdin: JSON.stringify(manifest) });
  await bench.commit(tag, deviceSettings);
}

/** Lays a bundle down on the distribution's packages, and the device server on top. */
export async function capture(
  { manifest, layers, bundle, parent, serverFile, runtimeFile }: Capture,
  { tag, report }: LayerJob,
): Promise<void> {
  const start = performance.now();
  const inherited = (await requireImage(parent)).Config.Labels ?? {};
  let top = parent;
  for (const layer of layers) top = await layFiles(top, bundle, layer, report);
  report("adding the device server");
  await withWorkbench(top, [AS_ROOT, NO_NETWORK], async (bench) => {
    const signIn = join([...server, "sign-in", "--state", paths.state]);
    const [packages] = await Promise.all([
      installedPackages((words) => bench.exec(words)),
      bench.send(serverFile, paths.server),
      bench.send(runtimeFile, paths.runtime),
      bench.write("/usr/local/bin/sign-in", `#!/bin/sh\nexec ${signIn} "$@"\n`, "755"),
    ]);
    const [image = "", digest = ""] = [inherited[labels.baseName], inherited[labels.baseDigest]];
    const seconds = Math.round(performance.now() - start) / 1000;
    const stages = [...manifest.stages, { stage: "snapshot", key: tag.slice(-16), seconds }];
    await seal(bench, { ...manifest, stages, base: { image, digest, packages } }, tag);
  });
}

/** Makes a verified capture an image: its final manifest, its labels and its tag. */
export async function publish(captured: string, manifest: Manifest, tag: string): Promise<void> {
  const { version, id, name, createdAt, machine, android } = manifest;
  const summary: Summary = { version, id, name, createdAt, android: android.release };
  const values = {
    [labels.summary]: JSON.stringify(summary),
    "org.opencontainers.image.title": name,
    "org.opencontainers.image.description": `Android ${android.release} (${machine.system.id}), built by droidkiln`,
    "org.opencontainers.image.version": id,
    "org.opencontainers.image.created": createdAt,
  };
  const flags = Object.entries(values).map(([key, value]) => `--label=${key}=${value}`);
  await withWorkbench(captured, [AS_ROOT, NO_NETWORK, ...flags], (bench) =>
    seal(bench, manifest, tag),
  );
}
