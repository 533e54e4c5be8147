import { fileURLToPath } from "node:url";
import { STAGE_REPOSITORY } from "../../schemas/docker.ts";
import type { Mirror } from "../../schemas/mirrors.ts";
import { extraAuthorities } from "../provision/downloads/spec-network.ts";
import { dockerLines, tagsOf } from "./docker.ts";
import { labels, paths, VOLUME } from "./layout.ts";
import {
  PROXY_VARIABLES,
  proxyVariables,
  UNPRIVILEGED,
  withWorkbench,
  type ExecOptions,
  type Workbench,
} from "./workbench.ts";

export const HOME_MOUNT = `--mount=type=volume,source=${VOLUME},target=${paths.home}`;
export const NO_NETWORK = "--network=none";

const RUNTIME = "/tmp/runtime.mjs";
const AUTHORITIES = "/tmp/authorities.pem";
const LOOPBACK = /(^|\/\/|@)(localhost|127(\.\d+){3}|\[::1\])([:/]|$)/;

/** As over SSH, a mirror or proxy on loopback and a `file:` mirror are those of the build host. */
export function downloadFlags(mirrors: Mirror[], env = process.env): string[] {
  const urls = mirrors.map(({ url }) => url);
  const proxies = PROXY_VARIABLES.filter((name) => /^http/i.test(name)).map((name) => env[name]);
  const folders = new Set(
    urls.flatMap((url) => (url.startsWith("file:") ? [fileURLToPath(url)] : [])),
  );
  // The flag's value is a line of CSV.
  const field = (text: string): string => `"${text.replaceAll('"', '""')}"`;
  return [
    ...([...urls, ...proxies].some((url = "") => LOOPBACK.test(url)) ? ["--network=host"] : []),
    ...[...folders].map(
      (path) => `--mount=type=bind,readonly,${field(`source=${path}`)},${field(`target=${path}`)}`,
    ),
  ];
}

/** Runs one of the runtime's commands in a container. */
export type CallRuntime = (
  command: string,
  request: unknown,
  options?: ExecOptions,
) => Promise<string>;

/** Lends an unprivileged container that has `runtimeFile`, a bundle of runtime/main.ts. */
export function withRuntime<T>(
  image: string,
  runtimeFile: string,
  flags: string[],
  work: (call: CallRuntime, bench: Workbench) => Promise<T>,
): Promise<T> {
  return withWorkbench(image, [...UNPRIVILEGED, "--no-healthcheck", ...flags], async (bench) => {
    const authorities = extraAuthorities();
    await Promise.all([
      bench.send(runtimeFile, RUNTIME),
      authorities && bench.write(AUTHORITIES, authorities),
    ]);
    const env = [
      ...proxyVariables(),
      ...(process.env.DROIDKILN_DEBUG ? ["DROIDKILN_DEBUG"] : []),
      ...(authorities ? [`NODE_EXTRA_CA_CERTS=${AUTHORITIES}`] : []),
    ];
    const call: CallRuntime = (command, request, options) =>
      bench.exec(["node", RUNTIME, command, paths.home], {
        stdin: JSON.stringify(request),
        env,
        ...options,
      });
    return work(call, bench);
  });
}

export async function hasVolume(): Promise<boolean> {
  return (await dockerLines(["volume", "ls", "--quiet"])).includes(VOLUME);
}

/** An image through which the volume can be read, if there are both. The smallest kind comes first. */
export async function anyBuilderImage(): Promise<string | undefined> {
  const [tags, exists] = await Promise.all([tagsOf(`label=${labels.layout}`), hasVolume()]);
  if (!exists) return undefined;
  // Never a pulled one, which could write what it liked into later builds.
  const own = tags.filter((tag) => /^droidkiln(\/|-\w+:)/.test(tag));
  return own.find((tag) => tag.startsWith(`${STAGE_REPOSITORY}:system-packages-`)) ?? own[0];
}
