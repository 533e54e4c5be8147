import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { run } from "../../runtime/host/run.ts";
import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { findProgram } from "./find-program.ts";

/** The version of @pulumi/pulumi that we test with: the last one for Node 20. */
export const pulumiVersion = "3.248.0";

/** The two places that Pulumi's install script tries, in its order. */
const releaseFolders = [
  `https://github.com/pulumi/pulumi/releases/download/v${pulumiVersion}/`,
  "https://get.pulumi.com/releases/sdk/",
];

const installHint =
  "Install Pulumi (https://www.pulumi.com/docs/install/) and put it on PATH, " +
  "or install Go 1.25 or newer so that it can be built from source.";

function mirrored(url: string): string {
  for (const pair of (process.env.DROIDKILN_MIRROR ?? "").split(/\s+/)) {
    const [, prefix, target] = /^(.+?)=(.+)$/.exec(pair) ?? [];
    if (prefix && target && url.startsWith(prefix)) return target + url.slice(prefix.length);
  }
  return url;
}

async function save(url: string, path: string): Promise<void> {
  const { EnvHttpProxyAgent, fetch } = await import("undici");
  const limits = { connectTimeout: 5_000, headersTimeout: 15_000, bodyTimeout: 60_000 };
  const dispatcher = new EnvHttpProxyAgent(limits);
  try {
    const response = await fetch(mirrored(url), { dispatcher });
    if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
    await pipeline(response.body, createWriteStream(path));
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new Error(`${mirrored(url)}: ${messageOf(cause)}`);
  } finally {
    await dispatcher.destroy();
  }
}

async function verify(work: string, archive: string, checksums: string): Promise<void> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(join(work, archive)), hash);
  const published = (await readFile(join(work, checksums), "utf8")).split("\n");
  if (published.includes(`${hash.digest("hex")}  ${archive}`)) return;
  throw new DroidkilnError(
    "CHECKSUM_MISMATCH",
    `${archive} does not have the checksum that ${checksums} gives for it.`,
    "Try again. If it stays so, a proxy or mirror is changing the download.",
  );
}

async function buildFromSource(work: string): Promise<void> {
  const command = "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi";
  // Automation API refuses a CLI that does not know its version.
  const stamp = `github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v${pulumiVersion}`;
  const options = { cwd: work, env: { ...process.env, GOWORK: "off" }, timeoutMs: 3_000_000 };
  // `go install` refuses a module with replace directives, so it becomes a tool of an empty one.
  await writeFile(join(work, "go.mod"), "module droidkiln-pulumi\n\ngo 1.25.0\n");
  await run("go", ["get", "-tool", `${command}@v${pulumiVersion}`], options);
  await run("go", ["build", `-ldflags=-s -w -X ${stamp}`, "-o", "pulumi/", command], options);
}

/** Downloads or builds Pulumi inside the empty folder `work`. Returns the folder of its programs. */
export async function installPulumi(work: string, say: (line: string) => void): Promise<string> {
  const archive = `pulumi-v${pulumiVersion}-${process.platform}-${process.arch}.tar.gz`;
  const checksums = `pulumi-${pulumiVersion}-checksums.txt`;
  const programs = join(work, "pulumi");
  const failures: string[] = [];
  say(`Pulumi is not on PATH. Downloading version ${pulumiVersion}.`);
  for (const folder of releaseFolders) {
    try {
      for (const file of [checksums, archive]) await save(folder + file, join(work, file));
    } catch (error) {
      failures.push(messageOf(error));
      continue;
    }
    await verify(work, archive, checksums);
    await run("tar", ["--no-same-owner", "-xzf", archive], { cwd: work, timeoutMs: 600_000 });
    return programs;
  }
  const problem = `Pulumi could not be downloaded (${failures.join("; ")}).`;
  if (!findProgram("go")) throw new DroidkilnError("PULUMI_UNAVAILABLE", problem, installHint);
  say(`${problem} Building it with Go, which takes a few minutes and 3 GB of Go's caches.`);
  await buildFromSource(work).catch((error: unknown) => {
    const message = `Pulumi could be neither downloaded nor built: ${messageOf(error)}`;
    throw new DroidkilnError("PULUMI_UNAVAILABLE", message, installHint);
  });
  return programs;
}
