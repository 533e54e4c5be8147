import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { backendsFolder, type Backend } from "../../schemas/backend.ts";
import { keyOf } from "../../schemas/hash.ts";
import { backendUrl } from "../backend-url.ts";
import { projectRoot } from "../project-root.ts";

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
    url: backendUrl(root),
    passphraseFile: file ? resolve(root, file) : undefined,
  };
  if (pulumi.runtime.isDryRun()) return backend;
  const record = join(backendsFolder(), `${keyOf([backend.url])}.json`);
  mkdirSync(backendsFolder(), { recursive: true, mode: 0o700 });
  writeFileSync(`${record}.${process.pid}`, JSON.stringify(backend), { mode: 0o600 });
  renameSync(`${record}.${process.pid}`, record);
  return backend;
}
