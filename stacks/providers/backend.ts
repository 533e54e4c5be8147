import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { backendsFolder, type Backend } from "../../schemas/backend.ts";
import { keyOf } from "../../schemas/hash.ts";
import { projectRoot } from "../project-root.ts";

function projectBackend(root: string): string | undefined {
  const file = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"]
    .map((name) => join(root, name))
    .find((path) => existsSync(path));
  return file && (parse(readFileSync(file, "utf8")) as { backend?: { url?: string } }).backend?.url;
}

/** `login` is asked only if neither the environment nor the project names a backend. */
export function backendUrl(login?: () => string | undefined): string | undefined {
  const root = projectRoot();
  const url = process.env.PULUMI_BACKEND_URL || (projectBackend(root) ?? login?.());
  // Inner stacks run in another folder.
  return url?.replace(/^file:\/\/(?![/~])/, () => `file://${encodeURI(root)}/`);
}

/**
 * The running program's backend. It is noted in DROIDKILN_HOME, so that `droidkiln prune` sees the
 * images that its stacks have built or use.
 */
export function rememberBackend(): Backend {
  const { PULUMI_CONFIG_PASSPHRASE, PULUMI_CONFIG_PASSPHRASE_FILE } = process.env;
  const root = projectRoot();
  const file = PULUMI_CONFIG_PASSPHRASE === undefined ? PULUMI_CONFIG_PASSPHRASE_FILE : undefined;
  const backend: Backend = {
    version: 1,
    url: backendUrl(),
    passphraseFile: file ? resolve(root, file) : undefined,
  };
  if (pulumi.runtime.isDryRun()) return backend;
  const record = join(backendsFolder(), `${keyOf([backend.url])}.json`);
  mkdirSync(backendsFolder(), { recursive: true, mode: 0o700 });
  writeFileSync(`${record}.${process.pid}`, JSON.stringify(backend), { mode: 0o600 });
  renameSync(`${record}.${process.pid}`, record);
  return backend;
}
