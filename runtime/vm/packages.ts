import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { aptProgress, installedPackages, installPackages } from "../../schemas/apt.ts";
import { DroidkilnError } from "../../schemas/errors.ts";
import type { BaseSystem } from "../../schemas/generated/manifest.ts";
import type { Mirror } from "../../schemas/mirrors.ts";
import { SYSTEM_PATH } from "../../schemas/vm.ts";
import type { VmSettings } from "../../schemas/vm-settings.ts";
import { withLock } from "../host/file-lock.ts";
import { extraAuthorities } from "../provision/downloads/spec-network.ts";
import { hostPaths } from "./layout.ts";
import { runStreaming } from "./streaming.ts";
import { systemctl } from "./systemctl.ts";

const APT_TIMEOUT_MS = 3600_000;

type Report = (line: string) => void;

export async function addPackages(
  packages: string[],
  { mirrors, upgrade = false }: { mirrors: Mirror[]; upgrade?: boolean },
  report: Report,
): Promise<void> {
  await withLock(join(hostPaths.jobs, "apt.lock"), { timeoutMs: APT_TIMEOUT_MS }, async () => {
    const present = await installedPackages(runStreaming);
    if (!upgrade && packages.every((name) => name in present)) return;
    report("reading apt's sources");
    const exec = (words: string[], stdin?: string): Promise<string> =>
      runStreaming(words, stdin, aptProgress(report));
    await installPackages(exec, packages, mirrors, { upgrade, authorities: extraAuthorities() });
  });
}

export async function describeBase(): Promise<BaseSystem> {
  const image = /^PRETTY_NAME="?([^"\n]*)/m.exec(await readFile("/etc/os-release", "utf8"))?.[1];
  return { image: image ?? "Linux", packages: await installedPackages(runStreaming) };
}

const hasCaddy = (): boolean =>
  SYSTEM_PATH.split(":").some((folder) => existsSync(join(folder, "caddy")));

/** Debian's package would start a web server of its own on port 80. A caddy that is there is left as it is. */
export async function installCaddy(mirrors: Mirror[], report: Report): Promise<void> {
  if (hasCaddy()) return;
  await systemctl("mask", "--runtime", "caddy.service");
  try {
    await addPackages(["caddy"], { mirrors }, report);
  } finally {
    await systemctl("unmask", "--runtime", "caddy.service");
  }
  await systemctl("disable", "--now", "caddy.service");
}

export function requireCaddy({ domain }: VmSettings): void {
  if (!domain || hasCaddy()) return;
  const hint = "Give the domain to the build, which installs it.";
  throw new DroidkilnError("PROGRAM_MISSING", `HTTPS for ${domain} needs caddy.`, hint);
}
