import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { codeOf, DroidkilnError, parseReport } from "../../schemas/errors.ts";
import { lastLinesOf } from "../host/child.ts";
import { usersEnvironment } from "../provision/downloads/spec-network.ts";
import { requireEmulatorHost } from "../provision/sdk/emulator-host.ts";

export interface DockerOptions {
  stdin?: string | Readable;
  /** @default 120_000 */
  timeoutMs?: number;
  /** Hears each line of stdout as it comes. */
  onLine?: (line: string) => void;
  /** What a container says on stderr belongs to the result. */
  withStderr?: boolean;
  /** It has not failed if every line of its stderr matches this. */
  harmless?: RegExp;
  /** Default: that of DOCKER_HOST or the context. */
  host?: string;
}

/** For what moves gigabytes. */
export const LONG_MS = 6 * 3600_000;
const REACH_TIMEOUT_MS = 20_000;

const NO_DOCKER_ALTERNATIVE = "`system: android-x86-9` needs no Docker.";

function unavailable(cause: string): DroidkilnError {
  return new DroidkilnError(
    "DOCKER_UNAVAILABLE",
    `Docker cannot be reached: ${cause}`,
    `Start Docker, join the docker group, or check DOCKER_HOST and \`docker context\`. ${NO_DOCKER_ALTERNATIVE}`,
  );
}

export function dockerFailure(command: string, output: string): DroidkilnError {
  const cause = lastLinesOf(output);
  if (/connect(ing)? to the docker|error during connect/i.test(output)) return unavailable(cause);
  return new DroidkilnError(
    "DOCKER_FAILED",
    `docker ${command} failed: ${cause}`,
    "`docker info` and `docker system df` show the engine's state and its use of disk.",
  );
}

/** The client would take the spec's proxy for its way to a remote engine. */
export function spawnDocker(args: string[]): ChildProcessWithoutNullStreams {
  return spawn("docker", args, { env: usersEnvironment() });
}

/**
 * Runs Docker's own client, which knows the user's contexts and registry logins, and returns its
 * output. If our runtime fails in a container, its error is thrown here.
 */
export async function docker(args: string[], options: DockerOptions = {}): Promise<string> {
  const { stdin = "", timeoutMs = 120_000, onLine, withStderr, harmless, host } = options;
  const child = spawnDocker([...(host ? [`--host=${host}`] : []), ...args]);
  // Node's own `timeout` would keep us waiting that long if there is no such program.
  const timer = setTimeout(() => child.kill("SIGKILL"), timeoutMs).unref();
  child.once("close", () => clearTimeout(timer));
  const input = typeof stdin === "string" ? Readable.from([stdin]) : stdin;
  // A command need not read its input.
  input.pipe(child.stdin).on("error", () => undefined);
  if (onLine) createInterface(child.stdout).on("line", onLine);
  let stdout = "";
  child.stdout.setEncoding("utf8").on("data", (chunk: string) => (stdout += chunk));
  const [stderr] = await Promise.all([
    text(child.stderr),
    once(child, "close"),
    new Promise((resolve, reject) => {
      input.once("error", reject);
      child.once("close", resolve);
    }),
  ]).catch((error: unknown) => {
    child.kill("SIGKILL");
    if (child.pid !== undefined || codeOf(error) !== "ENOENT") throw error;
    const hint = `Install Docker 20.10 or newer. ${NO_DOCKER_ALTERNATIVE}`;
    throw new DroidkilnError("DOCKER_UNAVAILABLE", "docker is not on PATH.", hint);
  });
  if (child.exitCode === 0) return withStderr ? stdout + stderr : stdout;
  const complaints = stderr.trim().split("\n");
  if (child.exitCode === 1 && complaints.every((line) => harmless?.test(line))) return stdout;
  const [command = ""] = args;
  if (child.killed) throw unavailable(`docker ${command} had no answer in ${timeoutMs / 1000} s.`);
  throw parseReport(stdout) ?? dockerFailure(command, stderr.trim() || stdout);
}

export async function dockerLines(args: string[], options?: DockerOptions): Promise<string[]> {
  return (await docker(args, options)).split("\n").filter(Boolean);
}

/** Returns the engine's version, if it can run the emulator. */
export async function requireDocker(): Promise<string> {
  const format = "--format={{.Server.Version}} {{.Server.Arch}}";
  const answer = await docker(["version", format], { timeoutMs: REACH_TIMEOUT_MS });
  const [version = "", arch = ""] = answer.trim().split(" ");
  requireEmulatorHost(arch);
  return version;
}

/** The part of `docker image inspect` that we read. */
export interface ImageDetails {
  Id: string;
  RepoTags: string[] | null;
  RepoDigests: string[] | null;
  Architecture: string;
  Size: number;
  Config: { Labels?: Record<string, string> | null };
  RootFS: { Layers: string[] };
}

/** Of those that exist. Another process may remove one between its listing and this. */
export async function inspectAll<T>(
  kind: "image" | "container",
  references: string[],
): Promise<T[]> {
  if (references.length === 0) return [];
  const harmless = /no such (image|container)|not known/i;
  const args = [kind, "inspect", "--", ...new Set(references)];
  return JSON.parse(await docker(args, { harmless })) as T[];
}

export const inspectImages = (references: string[]): Promise<ImageDetails[]> =>
  inspectAll("image", references);

export async function inspectImage(reference: string): Promise<ImageDetails | undefined> {
  return (await inspectImages([reference]))[0];
}

export async function requireImage(reference: string): Promise<ImageDetails> {
  const details = await inspectImage(reference);
  if (details) return details;
  const message = `The image ${reference} was removed during the build.`;
  throw new DroidkilnError("STAGE_MISSING", message, "Build again.");
}

/** The tags of the images that pass a filter, newest first. */
export async function tagsOf(filter: string, options?: DockerOptions): Promise<string[]> {
  const args = ["images", `--filter=${filter}`, "--format={{.Repository}}:{{.Tag}}"];
  return (await dockerLines(args, options)).filter((tag) => !tag.includes("<none>"));
}
