import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { findProgram } from "../../../scripts/setup/find-program.ts";

/** For one test: empty caches, and a PATH with a few basic programs and those that it adds. */
export async function bareMachine() {
  const folder = await mkdtemp(join(tmpdir(), "droidkiln-setup-"));
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    vi.restoreAllMocks();
    await rm(folder, { recursive: true });
  });
  const path = (name: string) => join(folder, name);
  await mkdir(path("bin"));
  for (const name of ["flock", "tar", "gzip", "env", "cp"]) {
    await symlink(findProgram(name)!, path(`bin/${name}`));
  }
  vi.stubEnv("PATH", path("bin"));
  vi.stubEnv("XDG_CACHE_HOME", path("cache"));
  vi.stubEnv("PULUMI_HOME", path("pulumi-home"));
  return {
    path,
    async addScript(name: string, body = "") {
      await mkdir(dirname(path(name)), { recursive: true });
      await writeFile(path(name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    },
  };
}
