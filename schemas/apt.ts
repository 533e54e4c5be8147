import { DroidkilnError, messageOf } from "./errors.ts";
import { applyMirrors, withoutSecrets, type Mirror } from "./mirrors.ts";

/** Runs a command as root on a Debian host, which may have no Node yet. */
export type RootExec = (words: string[], stdin?: string) => Promise<string>;

/** Holds the redirected sources, the indexes and the packages. It is gone afterwards. */
const SCRATCH = "/var/cache/droidkiln-apt";
const AUTHORITIES = `${SCRATCH}/authorities.pem`;
const URL_PATTERN = /\bhttps?:\/\/\S+/g;

/** Among the words of each command that may download, or take long. */
export const UNATTENDED = "DEBIAN_FRONTEND=noninteractive";

/** apt reads these only in lower case. They are the host's, so a shell there must look. */
const IN_LOWER_CASE = [
  'export http_proxy="${http_proxy:-$HTTP_PROXY}" no_proxy="${no_proxy:-$NO_PROXY}"',
  'export https_proxy="${https_proxy:-${HTTPS_PROXY:-$http_proxy}}"',
  'exec "$@"',
].join("; ");

/** How apt refuses to go on from a run that a full disk or a kill has cut short. */
const LEFT_HALF_DONE = /dpkg was interrupted|--fix-broken/;

export function redirectSources(sources: string, mirrors: Mirror[]): string {
  return sources.replace(URL_PATTERN, (url) => applyMirrors(url.replace(/\/?$/, "/"), mirrors));
}

/** Debian's cloud images keep their URLs in files of their own, where no mirror would see them. */
async function inlineUrlFiles(sources: string, exec: RootExec): Promise<string> {
  let inlined = sources;
  for (const [reference, file = ""] of sources.matchAll(/\bmirror\+file:(?:\/\/)?(\/\S+)/g)) {
    // A comment may name a file that is not there.
    const [url] = /^https?:\/\/\S+/m.exec(await exec(["cat", file]).catch(() => "")) ?? [];
    if (url) inlined = inlined.replace(reference, () => url);
  }
  return inlined;
}

async function copySources(exec: RootExec, mirrors: Mirror[]): Promise<void> {
  const pattern = String.raw`/etc/apt/\(sources\.list\|sources\.list\.d/.*\.\(list\|sources\)\)`;
  const files = (await exec(["find", "/etc/apt", "-regex", pattern])).split("\n").filter(Boolean);
  for (const [index, file] of files.entries()) {
    const copy = `${SCRATCH}/sources/${index}.${file.endsWith(".list") ? "list" : "sources"}`;
    const found = await exec(["cat", file]);
    const sources = mirrors.length > 0 ? await inlineUrlFiles(found, exec) : found;
    await exec(["dd", `of=${copy}`], redirectSources(sources, mirrors));
  }
}

async function trustBesideSystem(exec: RootExec, authorities: string): Promise<void> {
  // A minimal base has none.
  const system = await exec(["cat", "/etc/ssl/certs/ca-certificates.crt"]).catch(() => "");
  await exec(["dd", `of=${AUTHORITIES}`], `${system}\n${authorities}\n`);
}

/**
 * Adds packages, and with `upgrade` brings the system up to date. Without it nothing is removed, and
 * only what the new ones need is changed. No mirror's address or password stays behind,
 * nor the `authorities` (PEM) that apt is to trust.
 */
export async function installPackages(
  exec: RootExec,
  packages: string[],
  mirrors: Mirror[],
  { upgrade = true, authorities = "" } = {},
): Promise<void> {
  const settings = [
    "Dir::Etc::SourceList=/dev/null",
    `Dir::Etc::SourceParts=${SCRATCH}/sources`,
    `Dir::State::Lists=${SCRATCH}/lists`,
    `Dir::Cache=${SCRATCH}/cache`,
    "Acquire::Retries=3",
    ...["localhost", "127.0.0.1"].map((host) => `Acquire::http::Proxy::${host}=DIRECT`),
    "Acquire::Languages=none",
    "APT::Update::Error-Mode=any",
    "Dpkg::Use-Pty=0",
    "Dpkg::Options::=--force-confold",
    // A new VM may be in the middle of its own upgrade.
    "DPkg::Lock::Timeout=600",
    ...(authorities ? [`Acquire::https::CaInfo=${AUTHORITIES}`] : []),
  ];
  const unattended = ["env", UNATTENDED, "NEEDRESTART_MODE=l", "LANGUAGE=C"];
  const aptGet = [...unattended, "sh", "-c", IN_LOWER_CASE, "sh", "apt-get", "--yes", "--quiet"];
  aptGet.push(...settings.flatMap((setting) => ["--option", setting]));
  const verb = upgrade
    ? ["upgrade", "--with-new-pkgs"]
    : ["install", "--no-upgrade", "--no-remove"];
  const install = (): Promise<string> =>
    exec([...aptGet, ...verb, "--no-install-recommends", ...packages]);
  const mendAndInstall = async (error: unknown): Promise<void> => {
    if (!LEFT_HALF_DONE.test(messageOf(error))) throw error;
    // What lacks a dependency fails here, and is left to apt.
    await exec([...unattended, "dpkg", "--force-confold", "--configure", "--pending"]).catch(
      String,
    );
    await exec([...aptGet, "install", "--fix-broken", "--no-remove", "--no-install-recommends"]);
    await install();
  };
  try {
    const folders = ["lists/partial", "cache/archives/partial"];
    await exec(["install", "-d", "-m", "755", SCRATCH]);
    await exec(["install", "-d", "-m", "700", `${SCRATCH}/sources`]);
    await exec(["mkdir", "-p", ...folders.map((folder) => `${SCRATCH}/${folder}`)]);
    await copySources(exec, mirrors);
    if (authorities) await trustBesideSystem(exec, authorities);
    await exec([...aptGet, "update"]);
    await install().catch(mendAndInstall);
    await exec(["rm", "-r", SCRATCH]);
  } catch (error) {
    await exec(["rm", "-rf", SCRATCH]).catch(() => undefined);
    const cause = messageOf(error).replace(/^docker exec failed: /, "");
    throw new DroidkilnError(
      "PACKAGES_FAILED",
      `apt failed: ${cause.replace(URL_PATTERN, withoutSecrets)}`,
      "The base must be Debian 13 or like it, and reach its apt sources. `--mirror PREFIX=URL` redirects those.",
    );
  }
}

/** Passes on the lines of apt's progress. Others may show a mirror's URL. */
export function aptProgress(report: (line: string) => void): (line: string) => void {
  return (line) => {
    if (/^(Need to get|Unpacking|Setting up) /.test(line)) report(line);
  };
}

/** The version of each installed package. */
export async function installedPackages(exec: RootExec): Promise<Record<string, string>> {
  const listing = await exec(["dpkg-query", "-Wf", "${db:Status-Status} ${Package} ${Version}\n"]);
  const rows = [...listing.matchAll(/^installed (\S+) (\S+)$/gm)];
  return Object.fromEntries(rows.map(([, name = "", version = ""]) => [name, version]));
}
