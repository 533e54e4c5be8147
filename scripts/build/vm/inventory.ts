// The VM images on the backends that this machine knows.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import { namesIn } from "../../../runtime/host/files.ts";
import { backendsFolder, type Backend } from "../../../schemas/backend.ts";
import { messageOf } from "../../../schemas/errors.ts";
import { say } from "../../cli/outcome.ts";
import { BackendClient, type Deployment } from "./backend-client.ts";
import { recordIn, type ImageRecord } from "./kept-images.ts";
import { parseStackName } from "./names.ts";

export interface StackState {
  client: BackendClient;
  name: string;
  state: Deployment;
  /** `builder` or `image`, for an inner stack. */
  kind?: string;
  owner?: string;
  record?: ImageRecord;
}

export interface Inventory {
  stacks: StackState[];
  /** False if a backend could not be read. */
  isComplete: boolean;
}

const limit = pLimit(8);

async function knownBackends(named: string[]): Promise<Backend[]> {
  const files = (await namesIn(backendsFolder())).filter((name) => name.endsWith(".json"));
  const noted = await Promise.all(
    files.map(
      async (name) => JSON.parse(await readFile(join(backendsFolder(), name), "utf8")) as Backend,
    ),
  );
  const isGone = ({ url }: Backend): boolean =>
    url?.startsWith("file:///") === true && !existsSync(fileURLToPath(url));
  const others = named.filter((url) => !noted.some((backend) => backend.url === url));
  return [
    ...noted.filter((backend) => !isGone(backend)),
    ...others.map((url) => ({ version: 1, url }) as const),
  ];
}

async function stacksOf(backend: Backend, scope: "images" | "all"): Promise<StackState[]> {
  const client = await BackendClient.open(backend);
  const listed = await client.list(scope === "all" ? "all" : "ours");
  const read = listed
    .map((name) => ({ client, name, ...parseStackName(name) }))
    .filter(({ kind }) => scope === "all" || kind === "image")
    .map(async (stack) => {
      const state = await limit(() => client.stateOf(stack.name));
      return { ...stack, state, record: stack.kind === "image" ? recordIn(state) : undefined };
    });
  return Promise.all(read);
}

/** `all` also reads the stacks that may use an image. `named` are further backends' URLs. */
export async function takeInventory(
  scope: "images" | "all",
  named: string[] = [],
): Promise<Inventory> {
  const backends = await knownBackends(named);
  const results = await Promise.allSettled(backends.map((backend) => stacksOf(backend, scope)));
  for (const result of results) {
    if (result.status === "rejected")
      say(`A backend with VM images cannot be read: ${messageOf(result.reason)}`);
  }
  return {
    stacks: results.flatMap((result) => (result.status === "fulfilled" ? result.value : [])),
    isComplete: results.every(({ status }) => status === "fulfilled"),
  };
}

/** Newest first. An image that was deleted by hand and built again has several records. */
export async function listVmImages(named?: string[]): Promise<ImageRecord[]> {
  const { stacks } = await takeInventory("images", named);
  return stacks
    .flatMap(({ record }) => record ?? [])
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt))
    .filter(
      ({ reference }, index, all) =>
        all.findIndex((other) => other.reference === reference) === index,
    );
}

/** By its id or its reference. */
export function isVmImage(wanted: string): (record: ImageRecord) => boolean {
  return ({ id, reference }) => [id, reference].includes(wanted);
}

export async function findVmImage(
  wanted: string,
  named?: string[],
): Promise<ImageRecord | undefined> {
  return (await listVmImages(named)).find(isVmImage(wanted));
}
