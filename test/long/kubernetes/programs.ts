// Gets the real programs that the Kubernetes test runs. It needs the network, once.
import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../../../runtime/host/run.ts";
import { cachePath } from "../../../scripts/setup/cache.ts";
import { findProgram } from "../../../scripts/setup/find-program.ts";

const MODULE = "github.com/pulumi/pulumi-kubernetes/provider/v4";
/** The commit of release 4.25.0. The repository does not tag this module. */
const REVISION = "v4.0.0-20260115033456-f47bc2d6f199";
const VERSION = "4.25.0";
const PLUGIN = "pulumi-resource-kubernetes";

const clusterFolder = cachePath("kubernetes-1.34");
export const clusterPrograms = join(clusterFolder, "bin");
export const pluginFolder = cachePath(`pulumi-kubernetes-${VERSION}-${process.arch}`);

const hasCluster = () =>
  ["kube-apiserver", "kubectl", "etcd"].every((name) => existsSync(join(clusterPrograms, name)));
const hasPlugin = () => existsSync(join(pluginFolder, PLUGIN));
export const hasKubernetesPrograms = () => hasCluster() && hasPlugin();

async function installCluster(say: (line: string) => void): Promise<void> {
  say("Installing kube-apiserver, kubectl and etcd from conda-forge.");
  const packages = ["kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"];
  await run("micromamba", ["create", "-y", "-p", clusterFolder, "-c", "conda-forge", ...packages], {
    timeoutMs: 1_800_000,
  });
}

async function buildPlugin(say: (line: string) => void): Promise<void> {
  say(`Building ${PLUGIN} with Go, which takes about five minutes.`);
  await mkdir(pluginFolder, { recursive: true });
  const work = await mkdtemp(join(pluginFolder, "partial-"));
  const options = { cwd: work, env: { ...process.env, GOWORK: "off" }, timeoutMs: 7_200_000 };
  try {
    await writeFile(join(work, "go.mod"), "module droidkiln-kubernetes\n\ngo 1.24\n");
    const download = await run(
      "go",
      ["mod", "download", "-json", `${MODULE}@${REVISION}`],
      options,
    );
    const source = join((JSON.parse(download) as { Dir: string }).Dir, "cmd", PLUGIN);
    // Its main package embeds two generated files that the module lacks, so it is built from a copy.
    await copyFile(join(source, "main.go"), join(work, "main.go"));
    for (const name of ["schema", "terraform-mapping"])
      await copyFile(join(source, `${name}.json`), join(work, `${name}-embed.json`));
    await run("go", ["get", `${MODULE}/pkg/provider@${REVISION}`], options);
    const stamp = `-ldflags=-s -w -X ${MODULE}/pkg/version.Version=v${VERSION}`;
    await run("go", ["build", "-mod=mod", stamp, "-o", PLUGIN, "."], options);
    await rename(join(work, PLUGIN), join(pluginFolder, PLUGIN));
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

export async function installKubernetesPrograms(say: (line: string) => void): Promise<void> {
  if (hasKubernetesPrograms()) return;
  if (!findProgram("micromamba") || !findProgram("go"))
    return say("The Kubernetes tests are skipped: they need micromamba and Go on PATH.");
  if (!hasCluster()) await installCluster(say);
  if (!hasPlugin()) await buildPlugin(say);
}
