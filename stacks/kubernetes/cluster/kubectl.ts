// Pulumi's provider cannot list anything. kubectl can, and finds and signs in to a cluster as it does.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { DroidkilnError, messageOf } from "../../../schemas/errors.ts";
import { MIB } from "../../../schemas/sizes.ts";
import type { Lists, PodTemplate, StatefulSet } from "./objects.ts";
import { DEVICE_CONTAINER, type FleetRequest } from "./requests.ts";

const CALL_TIMEOUT_MS = 60_000;
const LOG_LINES = 200;
/** How an authorizer's refusal differs from an admission controller's. */
export const NOT_PERMITTED = /cannot \w+ resource/;

export class Kubectl {
  readonly #flags: string[];
  readonly #env: NodeJS.ProcessEnv;

  constructor({ access: { context, cluster }, namespace }: FleetRequest, kubeconfig?: string) {
    const flags = Object.entries({ context, cluster, namespace });
    this.#flags = flags.flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
    this.#env = { ...process.env, ...(kubeconfig && { KUBECONFIG: kubeconfig }) };
  }

  async statefulSet(name: string): Promise<StatefulSet> {
    return JSON.parse(
      await this.#run(["get", "statefulsets", name, "--output=json"]),
    ) as StatefulSet;
  }

  /** Nothing, if the user may not list them. */
  async list<K extends keyof Lists>(
    kind: K,
    labels: Record<string, string> = {},
  ): Promise<Lists[K][] | undefined> {
    const selector = Object.entries(labels).map((pair) => pair.join("="));
    try {
      const text = await this.#run(["get", kind, `--selector=${selector.join()}`, "--output=json"]);
      return (JSON.parse(text) as { items: Lists[K][] }).items;
    } catch (error) {
      if (NOT_PERMITTED.test(messageOf(error))) return undefined;
      throw error;
    }
  }

  /** Empty if it cannot be had. */
  log(pod: string): Promise<string> {
    const flags = [`--container=${DEVICE_CONTAINER}`, `--tail=${LOG_LINES}`];
    return this.#run(["logs", pod, ...flags]).catch(() => "");
  }

  /** Why the API server would refuse such a pod now, if it would. Nothing is made. */
  refusalOf(name: string, { metadata, spec }: PodTemplate): Promise<string | undefined> {
    const named = { ...metadata, name: `${name}-trial` };
    const pod = JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: named, spec });
    const args = ["create", "--dry-run=server", "--validate=false", "--filename=-"];
    return this.#run(args, pod).then(
      () => undefined,
      (error: unknown) => messageOf(error).replace(/^.*?error when creating "STDIN": /s, ""),
    );
  }

  async #run(args: string[], stdin = ""): Promise<string> {
    const options = { env: this.#env, timeout: CALL_TIMEOUT_MS, maxBuffer: 256 * MIB };
    const call = promisify(execFile)("kubectl", [...args, ...this.#flags], options);
    call.child.stdin?.on("error", () => undefined).end(stdin);
    try {
      return (await call).stdout;
    } catch (error) {
      const { stderr, killed } = error as { stderr?: string; killed?: boolean };
      throw new DroidkilnError(
        "CLUSTER_UNREACHABLE",
        `kubectl: ${killed ? "no answer came in time" : stderr?.trim() || messageOf(error)}`,
        "It must reach the cluster with the provider's kubeconfig and context. Then run `pulumi up` again.",
      );
    }
  }
}

/** The provider takes a kubeconfig's path or its text. kubectl takes only a path. */
export async function withKubectl(
  request: FleetRequest,
  work: (kubectl: Kubectl) => Promise<void>,
): Promise<void> {
  const given = request.access.kubeconfig?.replace(/^~(?=\/)/, homedir());
  if (!given || existsSync(given)) return work(new Kubectl(request, given));
  const folder = await mkdtemp(join(tmpdir(), "droidkiln-"));
  try {
    await writeFile(join(folder, "kubeconfig"), given);
    await work(new Kubectl(request, join(folder, "kubeconfig")));
  } finally {
    await rm(folder, { recursive: true });
  }
}
