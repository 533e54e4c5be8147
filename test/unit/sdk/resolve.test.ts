import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Ajv } from "ajv";
import fc from "fast-check";
import { XMLParser } from "fast-xml-parser";
import { describe, expect, it } from "vitest";
import { fetchCatalog, licenseText, listSystems } from "../../../runtime/provision/sdk/catalog.ts";
import { packageXml } from "../../../runtime/provision/sdk/package-xml.ts";
import { resolveSdk } from "../../../runtime/provision/sdk/resolve.ts";
import { compareRevisions, matchesPin } from "../../../runtime/provision/sdk/revision.ts";
import schema from "../../../schemas/sdk.schema.json" with { type: "json" };
import { serve } from "../downloads/support.ts";

const corpus = resolve(import.meta.dirname, "../../../../shared/corpus/sdk");
const prefix = "https://dl.google.com/android/repository/";
const mirrors = [{ prefix, url: `file://${corpus}/repository/` }];
const system = "system-images;android-35;google_apis;x86_64";
const lockOf = (request: object) => resolveSdk({ system, ...request }, mirrors);

// Google's manifests are not part of this repository.
describe.skipIf(!existsSync(corpus))("with Google's manifests", () => {
  it("locks the stable Linux packages, with upstream URLs and sdkmanager's licence hash", async () => {
    const { packages, licenses } = await lockOf({});
    expect(
      packages.map((p) => `${p.revision} ${p.url.replace(prefix, "")} ${p.size} ${p.sha1}`),
    ).toEqual([
      "9 sys-img/google_apis/x86_64-35_r09.zip 1738815903 0103e6dab21290c4b9d16550a3ce99476f884eef",
      "37.1.11 emulator-linux_x64-15917651.zip 334378080 1b1f78891abf8ec268264356e1365c25519e8379",
      "37.0.1 platform-tools_r37.0.1-linux.zip 9054187 477254aa5f903c15cf51001717bdf347fb6b53e0",
    ]);
    expect(licenses).toEqual([
      { id: "android-sdk-license", hash: "24333f8a63b6825ea9c5514f83c2829b004d1fee" },
    ]);
  });

  it("reads every package into a form that the schema accepts", async () => {
    const packages = (await fetchCatalog(mirrors)).map((offer) => offer.package);
    const validate = new Ajv().compile(schema);
    expect([validate({ packages, licenses: [] }), validate.errors]).toEqual([true, null]);
    expect(packages.length).toBeGreaterThan(400);
  });

  it.each([
    [{ channel: "dev" }, "37.2.3"],
    [{ emulatorVersion: "37.2" }, "37.2.3"],
    [{ packages: ["emulator@37.2.3"] }, "37.2.3"],
    [{ channel: "canary", emulatorVersion: "37.1.11", system: `${system}@9` }, "37.1.11"],
  ])("%j takes emulator %s", async (request, revision) => {
    const { packages } = await lockOf(request);
    expect(packages.map((p) => `${p.path}@${p.revision}`)).toContain(`emulator@${revision}`);
    expect(packages).toHaveLength(3);
  });

  it("takes the archive for this host", async () => {
    const { packages } = await lockOf({ packages: ["extras;google;auto@2.0"] });
    expect(packages[3].url).toContain("linux-x64");
  });

  it.each([
    [{ system: system.replace("apis", "api") }, "SDK_PACKAGE_UNKNOWN", `Use ${system}.`],
    [
      { system: "system-images;android-34;android-tv;x86_64" },
      "SDK_PACKAGE_UNKNOWN",
      "android-34;android-tv;x86 or system-images;android-36;android-tv;x86_64",
    ],
    [{ system: system.replace("x86_64", "arm64-v8a") }, "SDK_SYSTEM_UNSUPPORTED", `Use ${system}.`],
    [{ system: "platform-tools" }, "SDK_SYSTEM_UNSUPPORTED", "droidkiln systems"],
    [{ packages: ["platform;android-35"] }, "SDK_PACKAGE_UNKNOWN", "platforms;android-35?"],
    [{ packages: ["emulators;latest"] }, "SDK_REVISION_UNAVAILABLE", "(dev)"],
    [{ emulatorVersion: "33.1.24" }, "SDK_REVISION_UNAVAILABLE", "37.2.3 (dev), 37.1.11 (stable)"],
    [{ emulatorVersion: "37.1", packages: ["emulator@37.2"] }, "SDK_CONFLICT", "Remove one"],
  ])("refuses %j", async (request, code, hint) => {
    await expect(lockOf(request)).rejects.toMatchObject({
      code,
      hint: expect.stringContaining(hint),
    });
  });

  it("refuses an emulator older than the image needs", async () => {
    const tools = readFileSync(`${corpus}/repository/repository2-3.xml`, "utf8");
    const older = tools.replace(
      /<major>37(<\/major>\s*<minor>1<\/minor>\s*<micro>11)/,
      "<major>33$1",
    );
    const { url } = await serve((_, response) => response.end(older));
    const withOlder = [...mirrors, { prefix: `${prefix}repository2-3.xml`, url }];
    await expect(resolveSdk({ system }, withOlder)).rejects.toMatchObject({
      message: `${system} needs emulator 33.1.24 or newer, not 33.1.11.`,
      hint: "Pin emulator to one of: 37.2.3 (dev).",
    });
  });

  it("lists the systems that can run, and shows a licence", async () => {
    const paths = (await listSystems(mirrors)).map(({ path }) => path);
    expect(paths).toEqual(
      expect.arrayContaining([system, "system-images;android-30;default;x86_64"]),
    );
    expect(paths.filter((path) => !/;x86(_64)?$/.test(path))).toEqual([]);
    expect(await licenseText("android-sdk-license", mirrors)).toMatch(/^Terms and Conditions\n\n/);
  });

  it.each([
    [0, "system-images-android-35-google-apis-x86-64"],
    [2, "platform-tools"],
  ])("writes package %i as in %s.xml", async (index, file) => {
    const read = (xml: string) =>
      new XMLParser({ ignoreAttributes: false, removeNSPrefix: true, preserveOrder: true }).parse(
        /<localPackage.*<\/localPackage>/s.exec(xml)[0].replace(/type="[\w-]+:/, 'type="'),
      );
    const theirs = readFileSync(`${corpus}/package-xml/${file}.xml`, "utf8");
    // The lists of ABIs belong to a later schema.
    const expected = theirs.replace(/<uses-license.*?>|<abis>.*<\/translatedAbis>/g, "");
    expect(read(packageXml((await lockOf({})).packages[index]))).toEqual(read(expected));
  });
});

it("refuses a page that is no manifest", async () => {
  const { url } = await serve((_, response) => response.end("<html>Sign in</html>"));
  await expect(resolveSdk({ system }, [{ prefix, url }])).rejects.toMatchObject({
    code: "SDK_MANIFEST_INVALID",
  });
});

it("orders revisions by number, with previews first", () => {
  const ordered = ["9", "9.0.1", "9.2", "9.10", "10.0.0-rc2", "10.0.0-rc10", "10"];
  fc.assert(
    fc.property(fc.shuffledSubarray(ordered, { minLength: ordered.length }), (shuffled) => {
      expect(shuffled.toSorted(compareRevisions)).toEqual(ordered);
    }),
  );
  const pins = ["37", "37.1", "37.1.1", "3", "", "x"];
  expect(pins.filter((pin) => matchesPin("37.1.11", pin))).toEqual(["37", "37.1"]);
});
