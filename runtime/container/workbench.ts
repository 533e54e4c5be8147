import { once } from "node:events";
import { createReadStream } from "node:fs";
import { posix } from "node:path";
import { text } from "node:stream/consumers";
import { finishesWithin } from "../host/deadline.ts";
import { adoptedNetwork } from "../provision/downloads/spec-network.ts";
import { docker, dockerFailure, LONG_MS, spawnDocker, type DockerOptions } from "./docker.ts";
import { USER } from "./layout.ts";
import { passingName, START_TIMEOUT_MS } from "./leftovers.ts";

const END_TIMEOUT_MS = 60_000;

export const PROXY_VARIABLES = ["http", "https", "ftp", "all", "no"].flatMap((scheme) => [
  `${scheme}_proxy`,
  `${scheme.toUpperCase()}_PROXY`,
]);

/** For `env` of a command that downloads. The spec's proxy holds no password, so it may be shown. */
export function proxyVariables(): string[] {
  const { proxy } = adoptedNetwork();
  return PROXY_VARIABLES.filter((name) => process.env[name]).map((name) =>
    process.env[name] === proxy ? `${name}=${proxy ?? ""}` : name,
  );
}

/** How every container that runs Android is confined. */
export const UNPRIVILEGED = [
  `--user=${USER}`,
  "--cap-drop=ALL",
  "--security-opt=no-new-privileges",
  "--pids-limit=2048",
];

export interface ExecOptions extends DockerOptions {
  /** `NAME=VALUE`, or a bare name to pass ours on without showing it on a command line. */
  env?: string[];
}

/** A running container to work in. */
export class Workbench {
  readonly name = passingName();

  exec(words: string[], { env = [], ...options }: ExecOptions = {}): Promise<string> {
    const flags = ["--interactive", ...env.map((variable) => `--env=${variable}`)];
    return docker(["exec", ...flags, this.name, ...words], { timeoutMs: LONG_MS, ...options });
  }

  /** Writes a file, and the folders above it. */
  async write(path: string, content: DockerOptions["stdin"], mode = "644"): Promise<void> {
    const script = 'mkdir -p "$1" && cat > "$2" && chmod "$3" "$2"';
    await this.exec(["sh", "-c", script, "sh", posix.dirname(path), path, mode], {
      stdin: content,
    });
  }

  send(localFile: string, path: string): Promise<void> {
    return this.write(path, createReadStream(localFile));
  }

  /** Copies the contents of a folder to this machine. */
  async fetch(folder: string, localFolder: string): Promise<void> {
    await docker(["cp", `${this.name}:${folder}/.`, localFolder], { timeoutMs: LONG_MS });
  }

  /** Its files become a new layer. `changes` are Dockerfile lines. */
  async commit(tag: string, changes: string[] = []): Promise<void> {
    const flags = changes.map((change) => `--change=${change}`);
    await docker(["commit", `--message=${tag}`, ...flags, this.name, tag], { timeoutMs: LONG_MS });
  }
}

/**
 * Lends a container, whose main process only reads a pipe of ours. However this process ends, the
 * pipe closes, and Docker removes the container with all that runs in it.
 */
export async function withWorkbench<T>(
  image: string,
  flags: string[],
  work: (bench: Workbench) => Promise<T>,
  init: string[] = ["tini", "--"],
): Promise<T> {
  const bench = new Workbench();
  const [entry, ...args] = [...init, "cat"];
  const client = spawnDocker([
    ...["run", "--rm", "--interactive", "--pull=never", "--log-driver=none"],
    // Docker's client would add the proxies of its config file, and a commit would keep them.
    ...PROXY_VARIABLES.map((name) => `--env=${name}=`),
    ...[`--name=${bench.name}`, `--entrypoint=${entry}`, ...flags, image, ...args],
  ]);
  const [complaint, ended] = [text(client.stderr), once(client, "close")];
  client.stdin.on("error", () => undefined).write("\n");
  try {
    await finishesWithin(Promise.race([once(client.stdout, "data"), ended]), START_TIMEOUT_MS);
    if (!client.stdout.readableDidRead) {
      client.kill("SIGKILL");
      throw dockerFailure("run", (await complaint) || "the container did not start");
    }
    return await work(bench);
  } finally {
    client.stdin.end();
    if (!(await finishesWithin(ended, END_TIMEOUT_MS))) client.kill("SIGKILL");
  }
}
