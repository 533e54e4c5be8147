import { DroidkilnError } from "../../schemas/errors.ts";
import type { Mirror } from "../../schemas/mirrors.ts";
import type { StageInputs } from "../../schemas/stages.ts";
import { isNodeTooOld, OLDEST_NODE } from "../../schemas/system-packages.ts";
import { aptProgress, installPackages, type RootExec } from "../../schemas/apt.ts";
import { extraAuthorities } from "../provision/downloads/spec-network.ts";
import { digestOf, obtainBase } from "./base.ts";
import { downloadFlags } from "./builder.ts";
import { docker } from "./docker.ts";
import { labels, paths, USER_ID } from "./layout.ts";
import { proxyVariables, withWorkbench, type Workbench } from "./workbench.ts";

export interface LayerJob {
  tag: string;
  mirrors: Mirror[];
  report: (line: string) => void;
}

export const AS_ROOT = "--user=0:0";

async function install(
  bench: Workbench,
  packages: string[],
  { mirrors, report }: LayerJob,
): Promise<void> {
  const env = proxyVariables();
  const onLine = aptProgress(report);
  const exec: RootExec = (words, stdin) => bench.exec(words, { stdin, env, onLine });
  await installPackages(exec, packages, mirrors, { authorities: extraAuthorities() });
}

async function requireNode(bench: Workbench, base: string): Promise<void> {
  const version = (await bench.exec(["node", "--print", "process.versions.node"])).trim();
  if (!isNodeTooOld(version)) return;
  throw new DroidkilnError(
    "NODE_TOO_OLD",
    `The base image ${base} has Node ${version}.`,
    `Use a base whose nodejs package is ${OLDEST_NODE} or newer, as Debian 13's is.`,
  );
}

/** The builders' image, and the first layer of every device's. */
export async function laySystemPackages(
  { base, packages, refresh }: StageInputs["system-packages"],
  job: LayerJob,
): Promise<void> {
  job.report(`getting ${base}`);
  const details = await obtainBase(base, refresh !== undefined);
  const flags = [
    AS_ROOT,
    ...downloadFlags(job.mirrors),
    `--label=${labels.baseName}=${base}`,
    `--label=${labels.baseDigest}=${digestOf(base, details) ?? details.Id}`,
  ];
  const lay = async (bench: Workbench): Promise<void> => {
    job.report("reading apt's sources");
    await install(bench, packages, job);
    await requireNode(bench, base);
    // A minimal base has no useradd.
    const addUser =
      'echo "droidkiln:x:$0:$0::/tmp:/bin/sh" >> /etc/passwd && echo "droidkiln:x:$0:" >> /etc/group';
    await bench.exec(["sh", "-c", addUser, USER_ID]);
    // A new volume takes its owner from the folder that it is mounted on.
    await bench.exec(["install", "-d", "-o", USER_ID, "-g", USER_ID, paths.home, paths.state]);
    await bench.commit(job.tag, [`LABEL ${labels.layout}=1`]);
  };
  // The base has no init yet.
  await withWorkbench(details.Id, flags, lay, []);
}

export async function layDisplayPackages(
  parent: string,
  packages: string[],
  job: LayerJob,
): Promise<void> {
  if (packages.length === 0) {
    await docker(["tag", parent, job.tag]);
    return;
  }
  await withWorkbench(parent, [AS_ROOT, ...downloadFlags(job.mirrors)], async (bench) => {
    await install(bench, packages, job);
    // X makes it only when it runs as root.
    await bench.exec(["install", "-d", "-m", "1777", "/tmp/.X11-unix"]);
    await bench.commit(job.tag);
  });
}
