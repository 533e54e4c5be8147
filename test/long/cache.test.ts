// Runners that share nothing but a cache.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makeApk } from "../stand-in/android/apk.ts";
import { BASE, canRunDocker, startDocker } from "../support/docker.ts";
import {
  baseSpec,
  bootTimeout,
  droidkiln,
  droidkilnJson,
  scratchFolder,
  writeFiles,
} from "../support/project.ts";
import { startRegistry } from "../support/registry.ts";
import { phone } from "../support/vm-project.ts";

/** Builds the spec with that version of its app, and gives the stages that started an engine. */
async function buildOnRunner(spec, versionCode, flags, env) {
  const apk = makeApk({ package: "com.example.shop", versionCode });
  const cwd = writeFiles(scratchFolder(), {
    "a.yaml": { ...spec, name: "shop", apps: ["a.apk"] },
    "a.apk": apk,
  });
  const args = ["build", "a.yaml", "--boot-timeout", bootTimeout, "--json", ...flags];
  const { status, stdout, stderr, output } = await droidkiln(args, { cwd, env });
  expect(status, output).toBe(0);
  const booted = [...stderr.matchAll(/^([a-z-]+) +started /gm)].map(([, stage]) => stage);
  const { components } = await droidkilnJson(["sbom", "shop"], { env });
  expect(components).toContainEqual({
    type: "application",
    name: "com.example.shop",
    version: String(versionCode),
  });
  return { booted: [...new Set(booted)], ...JSON.parse(stdout) };
}

test("an empty runner with a changed APK runs no first boot", async () => {
  const registry = await startRegistry();
  onTestFinished(registry.close);
  const cache = `oci://${registry.address}/ci/stages`;
  const [spec, first] = [{ extends: baseSpec }, { DROIDKILN_HOME: scratchFolder() }];
  expect((await buildOnRunner(spec, 1, [], first)).booted).toContain("first-boot");
  // The stages are there already, and are saved all the same.
  expect((await buildOnRunner(spec, 1, ["--cache-to", cache], first)).booted).toEqual([]);
  const { booted, location } = await buildOnRunner(spec, 2, ["--cache-from", cache], {
    DROIDKILN_HOME: scratchFolder(),
  });
  expect(booted).toEqual(["customization", "snapshot", "verification"]);
  expect(existsSync(join(location, "bom.cdx.json"))).toBe(true);
});

test.skipIf(!canRunDocker)("nor does an empty Docker engine (needs root)", async () => {
  const spec = { ...phone, display: "none" };
  const flags = ["--base", BASE, "--accept-license=android-sdk-license"];
  const cache = scratchFolder();
  const results = [];
  for (const [index, flag] of ["--cache-to", "--cache-from"].entries()) {
    const engine = await startDocker();
    try {
      const env = { ...engine.env, DROIDKILN_HOME: scratchFolder() };
      results.push((await buildOnRunner(spec, index + 1, [...flags, flag, cache], env)).booted);
    } finally {
      await engine.close();
    }
  }
  expect(results).toEqual([
    ["first-boot", "customization", "snapshot", "verification"],
    ["customization", "snapshot", "verification"],
  ]);
});
