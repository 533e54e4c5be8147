import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { unzipSync, zipSync } from "fflate";
import { expect, test } from "vitest";
import { inspectApk } from "../../../schemas/apk/inspect.ts";
import { parseManifest } from "../../../schemas/apk/manifest.ts";
import { droidkiln, droidkilnJson, scratchFolder, writeFiles } from "../../support/project.ts";

const realApks = ["android-apidemos", "appium-uiautomator2-server", "io.appium.settings"].flatMap(
  (name) => {
    const folder = join("node_modules", name, "apks");
    return readdirSync(folder)
      .filter((file) => file.endsWith(".apk"))
      .map((file) => join(folder, file));
  },
);
const manifestOf = (apk) =>
  unzipSync(readFileSync(apk), { filter: ({ name }) => name === "AndroidManifest.xml" })[
    "AndroidManifest.xml"
  ];
const saved = (bytes) =>
  join(writeFiles(scratchFolder(), { "a.apk": Buffer.from(bytes) }), "a.apk");

test("a real APK reads as aapt reads it", async () => {
  const { apks } = await droidkilnJson(["apk", "inspect", ...realApks]);
  expect(apks).toHaveLength(4);
  for (const facts of apks) {
    const badging = execFileSync("aapt", ["dump", "badging", facts.file], { encoding: "utf8" });
    const all = (pattern) => [...badging.matchAll(pattern)].map(([, value]) => value);
    const one = (pattern) => badging.match(pattern)?.[1] || undefined;
    const implied = all(/^uses-implied-permission: name='(.*?)'/gm);
    const permissions = all(/^uses-permission(?:-sdk-23)?: name='(.*?)'/gm);
    expect(facts).toMatchObject({
      package: one(/^package: name='(.*?)'/),
      versionCode: Number(one(/ versionCode='(.*?)'/) ?? 0),
      minSdk: Number(one(/^sdkVersion:'(.*?)'/m)),
      targetSdk: Number(one(/^targetSdkVersion:'(.*?)'/m)),
      permissions: [...new Set(permissions)].filter((name) => !implied.includes(name)),
      abis: (one(/^native-code: (.*)/m)?.match(/[\w-]+/g) ?? []).sort(),
      signature: "v2",
    });
    expect(facts.versionName).toBe(one(/ versionName='(.*?)'/));
    expect(facts.launcher).toBe(one(/^launchable-activity: name='(.*?)'/m));
  }
});

test("what is no APK is refused by name", () => {
  expect(() => inspectApk(saved("<html>"), "x.apk")).toThrow(/x\.apk is not a readable APK/);
  expect(() => inspectApk(saved(zipSync({ "base.apk": new Uint8Array(1) })))).toThrow(/bundle/);
  expect(() => inspectApk(saved(readFileSync(realApks[0]).subarray(0, 99_999)))).toThrow(
    /not a readable/,
  );
  expect(() => inspectApk("absent.apk")).toThrow(/no file absent\.apk/);
});

test("ABIs and signatures come from the zip", () => {
  const empty = new Uint8Array(1);
  const files = {
    "AndroidManifest.xml": manifestOf(realApks[0]),
    ...{
      "lib/x86/liba.so": empty,
      "lib/arm64-v8a/liba.so": empty,
      "assets/lib/mips/liba.so": empty,
    },
    "resources.arsc": new Uint8Array(1000),
  };
  expect(inspectApk(saved(zipSync(files)))).toMatchObject({
    abis: ["arm64-v8a", "x86"],
    signature: "none",
    packedResources: true,
  });
  expect(inspectApk(saved(zipSync({ ...files, "META-INF/CERT.RSA": empty }))).signature).toBe("v1");
});

test("a damaged manifest is read or refused, and never hangs", () => {
  const whole = Buffer.from(manifestOf(realApks.find((apk) => apk.includes("androidTest"))));
  const damage = fc.tuple(fc.nat(whole.length / 4 - 1), fc.constantFrom(0, 1, 8, 0xffffffff));
  fc.assert(
    fc.property(fc.array(damage, { minLength: 1 }), (damages) => {
      const xml = Buffer.from(whole);
      for (const [word, value] of damages) xml.writeUInt32LE(value, word * 4);
      const outcome = (() => {
        try {
          return parseManifest(xml).package;
        } catch (error) {
          return error.message;
        }
      })();
      expect(outcome).toMatch(/./);
    }),
    { numRuns: 500 },
  );
});

test("decoding says so when apktool is missing", async () => {
  const folder = join(scratchFolder(), "out");
  const { status, stderr } = await droidkiln(["apk", "decode", realApks[0], folder], {
    env: { PATH: "" },
  });
  expect([status, existsSync(folder)]).toEqual([2, false]);
  expect(stderr).toContain("apktool");
});
