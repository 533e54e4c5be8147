import { join } from "node:path";
import { expect, test } from "vitest";
import { obstaclesOf, platformOf } from "../../../schemas/apk/fit.ts";
import { loadSpec } from "../../../schemas/spec/load.ts";
import { planImage } from "../../../stacks/plan.ts";
import { makeApk } from "../../stand-in/android/apk.ts";
import { droidkiln, scratchFolder, writeFiles } from "../../support/project.ts";

const fine = {
  package: "a",
  minSdk: 24,
  targetSdk: 34,
  abis: [],
  signature: "v2",
  needsSplits: false,
  packedResources: false,
};
const sdk = (api, tag) =>
  platformOf({ id: `system-images;android-${api};${tag};x86_64`, api }, false);
const x86 = (bridge) =>
  platformOf({ id: "android-x86-9", api: 28 }, bridge, ["x86_64", "armeabi-v7a"]);

test.each([
  [{}, sdk(35, "default"), undefined],
  [{ minSdk: 29 }, x86(false), "FAILED_OLDER_SDK"],
  [{ minSdk: 99 }, platformOf({ id: "iso" }, false), undefined],
  [{ minSdk: 21, targetSdk: 23 }, sdk(34, "default"), undefined],
  [{ minSdk: 21, targetSdk: 23 }, sdk(35, "default"), "FAILED_DEPRECATED_SDK_VERSION"],
  [{ abis: ["arm64-v8a"] }, sdk(35, "default"), "FAILED_NO_MATCHING_ABIS"],
  [{ abis: ["arm64-v8a"] }, sdk(35, "google_apis"), undefined],
  [{ abis: ["armeabi-v7a"] }, x86(false), "FAILED_NO_MATCHING_ABIS"],
  [{ abis: ["armeabi-v7a"] }, x86(true), undefined],
  [{ needsSplits: true }, sdk(30, "default"), "FAILED_MISSING_SPLIT"],
  [{ signature: "none" }, x86(false), "PARSE_FAILED_NO_CERTIFICATES"],
  [{ signature: "v1" }, x86(false), undefined],
  [{ signature: "v1" }, sdk(30, "default"), "PARSE_FAILED_NO_CERTIFICATES"],
  [{ packedResources: true }, sdk(30, "default"), "PARSE_FAILED_RESOURCES_ARSC_COMPRESSED"],
])("%j on %j: %s", (change, platform, code) => {
  const codes = obstaclesOf([{ ...fine, ...change }], "a.apk", platform).map((it) => it.code);
  expect(codes).toEqual(code ? [`INSTALL_${code}`] : []);
});

test("a build refuses an app that cannot install before it downloads the system", async () => {
  const folder = writeFiles(scratchFolder(), {
    "new.apk": makeApk({ package: "com.a", minSdk: 33 }),
    "local.yaml": { name: "a", system: "android-x86-9", apps: ["new.apk"] },
    "remote.yaml": { name: "a", system: "android-x86-9", apps: ["https://apps.test/new.apk"] },
  });
  const env = { DROIDKILN_HOME: scratchFolder(), DROIDKILN_MIRROR: "" };
  const mirror = `https://apps.test/=file://${folder}/`;
  const locked = await droidkiln(["lock", join(folder, "remote.yaml"), "--mirror", mirror], {
    env,
  });
  expect(locked.status, locked.output).toBe(0);
  for (const name of ["local.yaml", "remote.yaml"]) {
    const plan = () => planImage(loadSpec(join(folder, name)), { dryRun: true });
    expect(plan).toThrow(
      /new\.apk cannot run on android-x86-9: it needs API 33, and that is API 28/,
    );
  }
});
