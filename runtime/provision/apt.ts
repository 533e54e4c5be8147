import { DroidkilnError, messageOf } from "../../schemas/errors.ts";
import { applyMirrors, withoutSecrets, type Mirror } from "../../schemas/mirrors.ts";

/** Runs a command as root on a Debian host, which may have no Node yet. */
export type RootExec = (words: string[], stdin?: string) => Promise<string>;

/** Holds the redirected sources, the indexes and the packages. It is gone afterwards. */
const SCRATCH = "/tmp/droidkiln-apt";
const URL_PATTERN = /\bhttps?:\/\/\S+/g;

export function redirectSources(sources: string, mirrors: Mirror[]): string {
  return sources.replace(URL_PATTERN, (url) => applyMirrors(url.replace(/\/?$/, "/"), mirrors));
}

async function copySources(exec: RootExec, mirrors: Mirror[]): Promise<void> {
  const pattern = String.raw`/etc/apt/\(sources\.list\|sources\.list\.d/.*\.\(list\|sources\)\)`;
  const files = (await exec(["find", "/etc/apt", "-regex", pattern])).split("\n").filter(Boolean);
  for (const [index, file] of files.entries()) {
    const copy = `${SCRATCH}/sources/${index}.${file.endsWith(".list") ? "list" : "sources"}`;
    await exec(["dd", `of=${copy}`], redirectSources(await exec(["cat", file]), mirrors));
  }
}

/** Brings the system up to date and adds packages. No mirror's address or password stays behind. */
export async function installPackages(
  exec: RootExec,
  packages: string[],
  mirrors: Mirror[],
): Promise<void> {
  const settings = [
    "Dir::Etc::SourceList=/dev/null",
    `Dir::Etc::SourceParts=${SCRATCH}/sources`,
    `Dir::State::Lists=${SCRATCH}/lists`,
    `Dir::Cache=${SCRATCH}/cache`,
    "Acquire::Retries=3",
    "Acquire::Languages=none",
    "APT::Update::Error-Mode=any",
    "Dpkg::Use-Pty=0",
  ];
  const aptGet = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "--quiet"];
  aptGet.push(...settings.flatMap((setting) => ["--option", setting]));
  try {
    const folders = ["sources", "lists/partial", "cache/archives/partial"];
    await exec(["mkdir", "-p", ...folders.map((folder) => `${SCRATCH}/${folder}`)]);
    await copySources(exec, mirrors);
    await exec([...aptGet, "update"]);
    await exec([...aptGet, "upgrade", "--with-new-pkgs", "--no-install-recommends", ...packages]);
    await exec(["rm", "-r", SCRATCH]);
  } catch (error) {
    const cause = messageOf(error).replace(/^docker exec failed: /, "");
    throw new DroidkilnError(
      "PACKAGES_FAILED",
      `apt failed: ${cause.replace(URL_PATTERN, withoutSecrets)}`,
      "The base must be Debian 13 or like it, and reach its apt sources. `--mirror PREFIX=URL` redirects those.",
    );
  }
}

/** The version of each installed package. */
export async function installedPackages(exec: RootExec): Promise<Record<string, string>> {
  const listing = await exec(["dpkg-query", "-Wf", "${db:Status-Status} ${Package} ${Version}\n"]);
  const rows = [...listing.matchAll(/^installed (\S+) (\S+)$/gm)];
  return Object.fromEntries(rows.map(([, name = "", version = ""]) => [name, version]));
}
