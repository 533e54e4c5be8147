import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../../runtime/host/run.ts";
import { codeOf, DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { mirrorsFromEnvironment } from "../../schemas/mirrors.ts";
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
  "or install Go 1.24 or newer so that it can be built from source.";

/** Go's name for one of Node's architectures. */
export function goArch(arch: string): string {
  return arch === "x64" ? "amd64" : arch;
}

/** Fetches the release from one folder, and checks it against the checksums published beside it. */
async function download(folder: string, work: string, arch: string): Promise<string> {
  const { DownloadStore } = await import("../../runtime/provision/downloads/store.ts");
  // Little patience: there is another folder to try, and then Go.
  const patience = { retries: 1, stallMs: 10_000 };
  const store = new DownloadStore({ folder: work, mirrors: mirrorsFromEnvironment(), patience });
  const archive = `pulumi-v${pulumiVersion}-${process.platform}-${arch}.tar.gz`;
  const [list = ""] = await store.fetchAll([
    { url: `${folder}pulumi-${pulumiVersion}-checksums.txt` },
  ]);
  const lines = (await readFile(list, "utf8")).split("\n").map((line) => line.split(/\s+/));
  const [sha256] = lines.find(([, name]) => name === archive) ?? [];
  if (!sha256) throw new Error(`${folder} has no checksum for ${archive}.`);
  const [path = ""] = await store.fetchAll([{ url: folder + archive, sha256 }]);
  return path;
}

async function buildFromSource(work: string, arch: string): Promise<void> {
  const command = "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi";
  // Automation API refuses a CLI that does not know its version.
  const stamp = `github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v${pulumiVersion}`;
  const env = { ...process.env, GOWORK: "off", GOARCH: goArch(arch) };
  const options = { cwd: work, env, timeoutMs: 3_000_000 };
  // `go install` refuses a module with replace directives, so it becomes a tool of an empty one.
  await writeFile(join(work, "go.mod"), "module droidkiln-pulumi\n\ngo 1.24\n");
  await run("go", ["get", "-tool", `${command}@v${pulumiVersion}`], options);
  await run("go", ["build", `-ldflags=-s -w -X ${stamp}`, "-o", "pulumi/", command], options);
}

/** Downloads or builds Pulumi inside the empty folder `work`. Returns the folder of its programs. */
export async function installPulumi(
  work: string,
  say: (line: string) => void,
  arch: string = process.arch,
): Promise<string> {
  const programs = join(work, "pulumi");
  let problem = "";
  say(`Downloading Pulumi ${pulumiVersion} for ${arch}.`);
  for (const folder of releaseFolders) {
    const archive = await download(folder, work, arch).catch((error: unknown) => {
      // A download that was tampered with is not passed over in silence.
      if (codeOf(error) === "CHECKSUM_MISMATCH") throw error;
      problem = messageOf(error);
    });
    if (!archive) continue;
    await run("tar", ["--no-same-owner", "-xzf", archive], { cwd: work, timeoutMs: 600_000 });
    return programs;
  }
  if (!findProgram("go")) throw new DroidkilnError("PULUMI_UNAVAILABLE", problem, installHint);
  say(`${problem} Building Pulumi with Go, which takes a few minutes and 3 GB of Go's caches.`);
  await buildFromSource(work, arch).catch((error: unknown) => {
    const message = `Pulumi could be neither downloaded nor built: ${messageOf(error)}`;
    throw new DroidkilnError("PULUMI_UNAVAILABLE", message, installHint);
  });
  return programs;
}
