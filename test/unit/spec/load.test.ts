import { join } from "node:path";
import { Ajv } from "ajv";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { glob, fs } from "zx";
import { readLock, requireCurrentLock } from "../../../schemas/lock.ts";
import { packagePath } from "../../../schemas/package-root.ts";
import { formatDuration, parseDuration, parseMib } from "../../../schemas/sizes.ts";
import { loadSpec } from "../../../schemas/spec/load.ts";
import { SpecError } from "../../../schemas/spec/problems.ts";
import { makeApk } from "../../stand-in/android/apk.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";
import { makeCertificate } from "../../support/samples.ts";

const head = "name: shop\nsystem: android-x86-9\n";
const sdk = (tag: string, api = 35) =>
  `name: shop\nsystem: system-images;android-${api};${tag};x86_64\n`;
const apk = makeApk({ package: "com.example.shop" });
const folder = writeFiles(scratchFolder(), {
  "shop.apk": apk,
  "page.apk": "<html>",
  "splits/base.apk": apk,
  "splits/de.apk": apk,
  "splits/notes.txt": "",
  "media/a.txt": "a",
  "media/sub/b.txt": "b",
  "ca.pem": makeCertificate("/CN=Test"),
});

function load(text: string | Buffer, others = {}) {
  return loadSpec(join(writeFiles(folder, { "spec.yaml": text, ...others }), "spec.yaml"));
}

/** Each as `LINE:COLUMN message`. */
function problems(text: string | Buffer, others = {}) {
  try {
    load(text, others);
  } catch (error) {
    if (!(error instanceof SpecError)) throw error;
    return error.problems.map(({ line, column, message }) => `${line}:${column} ${message}`);
  }
  return [];
}

describe("a spec as people write it", () => {
  const clean = `${head}memory: 4G\ncores: 4\ndevice: pixel_7\nlocale: de-DE\ntimezone: America/New_York\nsettings:\n  global: { a: 1 }\n  secure: { a: 1 }\n`;

  it.each(
    Object.entries({
      CRLF: clean.replaceAll("\n", "\r\n"),
      CR: clean.replaceAll("\n", "\r"),
      BOM: `\uFEFF${clean}`,
      "4 GB": clean.replace("4G", "4 GB"),
      "4096M": clean.replace("4G", "4096M"),
      "4gib": clean.replace("4G", "4gib"),
      "a quoted number": clean.replace("cores: 4", 'cores: "4"'),
      "Google Pixel 7": clean.replace("pixel_7", "Google Pixel 7"),
      "a screen": clean.replace("pixel_7", "{ width: 1080, height: 2400, density: 420 }"),
      "de_DE.UTF-8": clean.replace("de-DE", "de_de.UTF-8"),
      "a zone in lower case": clean.replace("America/New_York", "america/new york"),
      "true for 1": clean.replace("a: 1", "a: true"),
      "empty keys": `${clean}  system:\napps:\n  # - shop.apk\n`,
      anchors: clean
        .replace("global: {", "global: &same {")
        .replace("secure: { a: 1 }", "secure: *same"),
      "a merge key": `x-base: &base { cores: 4, memory: 1G }\n${clean.replace("cores: 4", "<<: *base")}`,
      JSON: JSON.stringify(
        {
          $schema: "x",
          name: "shop",
          system: "android-x86-9",
          memory: "4G",
          cores: 4,
          device: "pixel_7",
          locale: "de-DE",
          timezone: "America/New_York",
          settings: { global: { a: 1 }, secure: { a: 1 } },
        },
        null,
        "\t",
      ),
    }),
  )("means the same with %s", (_name, text) => {
    expect(load(text)).toEqual(load(clean));
  });

  it("fills in defaults", () => {
    expect(load(head).machine).toMatchObject({
      engine: "qemu",
      memoryMib: 2048,
      cores: 2,
      diskMib: 6144,
      screen: { width: 1280, height: 720 },
    });
    expect(load(`${sdk("google_apis")}device: Samsung Galaxy S10`).machine).toMatchObject({
      engine: "emulator",
      system: { api: 35, root: true },
      screen: { width: 1440, height: 3040 },
    });
  });

  it("keeps a number as it was typed", () => {
    const { settings } = load(
      `${head}settings:\n  system: { a: 1.10, b: 007, c: 12345678901234567890, d: 1e3 }`,
    ).preferences;
    expect(settings.system).toEqual({ a: "1.10", b: "007", c: "12345678901234567890", d: "1e3" });
  });

  it("keeps a zone's current name, and stops the network from resetting it", () => {
    expect(load(`${head}timezone: Asia/Kolkata`).preferences).toMatchObject({
      timezone: "Asia/Kolkata",
      settings: { global: { auto_time_zone: "0" } },
    });
  });

  it("gives a proxy to QEMU's guest as a setting, and to the emulator as hardware", () => {
    const network = "network: { proxy: 'http://LocalHost:3128/' }";
    expect(load(head + network).preferences.settings.global).toEqual({
      http_proxy: "10.0.2.2:3128",
    });
    expect(load(sdk("default") + network).machine.proxy).toBe("localhost:3128");
  });

  it("expands folders", () => {
    const { apps, files } = load(
      `${head}apps: [splits]\nfiles:\n  - { from: media, to: /sdcard/m, mode: 0755 }\n  - { from: 'media\\a.txt', to: /sdcard }`,
    ).contents;
    expect(apps).toEqual([
      {
        grant: false,
        apks: ["base", "de"].map((name) => ({ path: join(folder, `splits/${name}.apk`) })),
      },
    ]);
    expect(files.map(({ to, mode }) => `${to} ${mode}`)).toEqual([
      "/sdcard/m/a.txt 755",
      "/sdcard/m/sub/b.txt 755",
      "/sdcard/a.txt 644",
    ]);
  });

  it("reads an object as it reads a file", () => {
    const spec = { name: "shop", system: "android-x86-9", apps: ["shop.apk"] };
    expect(loadSpec(spec, folder)).toEqual({
      ...load(stringify(spec)),
      file: undefined,
      lockFile: join(folder, "shop.lock.json"),
    });
  });

  it("keeps any text of a setting", () => {
    const text = fc.string({ unit: "grapheme" }).filter((value) => !value.includes("\0"));
    fc.assert(
      fc.property(text, (value) => {
        expect(
          load(head + stringify({ settings: { global: { value } } })).preferences.settings.global,
        ).toEqual({ value });
      }),
    );
  });
});

describe("extends", () => {
  const base = {
    "bases/base.yaml": `${head}locale: de-DE\napps: [../shop.apk]\ndevice: { width: 600, height: 800, density: 160 }\nsettings: { global: { a: 1, b: 2, c: 3 } }`,
  };

  it("merges maps, adds to lists, removes by null, and resolves paths where they are written", () => {
    const spec = load(
      "extends: bases/base.yaml\nname: own\nlocale: null\napps: [splits/de.apk]\nsettings: { global: { b: 9, c: null } }",
      base,
    );
    expect(spec.name).toBe("own");
    expect(spec.preferences).toMatchObject({
      locale: undefined,
      settings: { global: { a: "1", b: "9" } },
    });
    expect(spec.preferences.settings.global).not.toHaveProperty("c");
    expect(spec.contents.apps.map(({ apks }) => apks)).toEqual([
      [{ path: join(folder, "shop.apk") }],
      [{ path: join(folder, "splits/de.apk") }],
    ]);
  });

  it("does not mix two screens", () => {
    expect(problems("extends: bases/base.yaml\ndevice: { width: 700 }", base)).toHaveLength(2);
  });

  it("names the base for the base's mistake", () => {
    expect(() => load("extends: bad.yaml", { "bad.yaml": `${head}\ncoers: 2` })).toThrow(
      /bad\.yaml:4:1: Unknown key "coers"/,
    );
  });

  it("refuses a circle and a missing base", () => {
    expect(
      problems("extends: other.yaml", { "other.yaml": "extends: spec.yaml" }).join(),
    ).toContain("in a circle");
    expect(problems("extends: nowhere.yaml").join()).toMatch(
      /^1:10 .*nowhere.yaml, which is not a file/,
    );
  });
});

describe("mistakes", () => {
  it("are all reported at once, each with its place and the nearest name", () => {
    const text =
      "name: shop\nsystem: android-x86-8\nmemroy: 4G\ndevice: pixle 7\ncores: many\napps:\n  - { pth: shop.apk }\n  - shpo.apk\ntimezone: Berlin\ndisplay: noen\n";
    expect(problems(text)).toEqual([
      '2:9 system is not a known system or an SDK package path. Did you mean "android-x86-9"?',
      '3:1 Unknown key "memroy" in the spec. Did you mean "memory"?',
      '4:9 device names no profile. Did you mean "pixel_7"?',
      '5:8 cores must be a whole number, but it is "many".',
      '7:7 Unknown key "pth" in apps[0]. Did you mean "path"?',
      expect.stringMatching(
        /^8:5 apps\[1\] names .*shpo.apk, which does not exist. Did you mean "shop.apk"\?$/,
      ),
      '9:11 timezone is not an IANA time zone. Did you mean "Europe/Berlin"?',
      '10:10 display cannot be "noen". Did you mean "none"?',
    ]);
  });

  it.each([
    ["name: shop", /"system" is missing/],
    ["", /is a map of keys/],
    [`${head}memory: 4096`, /^3:9 memory must be a size with its unit/],
    [`${head}memory: 768M`, /from 1536M to/],
    [`${head}cores: 2\ncores: 4`, /^4:1 Map keys must be unique/],
    [`${head}settings:\n\tglobal: {}`, /^4:1 Tabs/],
    [`${head}---\n${head}`, /one spec/],
    [`${head}cores:\u00a02`, /^3:7 This is a no-break space/],
    [`${head}version: 2`, /knows only 1/],
    [`${head}apps: [page.apk]`, /not an APK/],
    [`${head}apps: [shop.aab]`, /names a bundle/],
    [`${head}apps: [{ path: shop.apk, url: 'https://a.example/a' }]`, /exactly one of/],
    [`${head}apps: ['https://me:secret@a.example/a.apk']`, /^(?!.*secret).*lock would publish/],
    [`${head}files: [{ from: ca.pem, to: /sdcard/../system/x }]`, /under \/sdcard or \/data/],
    [`${head}files: [{ from: ca.pem, to: /sdcard/x, mode: 999 }]`, /octal/],
    [`${head}run: [echo a: b]`, /in quotes/],
    [
      `${head}settings: { global: { "-a b": 1 } }`,
      /^3:23 "-a b" in settings.global must be a name/,
    ],
    [`${head}qemu: { kernel: ["A=$(reboot)"] }`, /hands it to a shell/],
    [`${head}packages: [build-tools;35.0.0]`, /runs on the qemu engine/],
    [`${head}network: { proxy: "me:secret@proxy:3128" }`, /^(?!.*me:secret).*no proxy password/],
    [`${head}network: { proxy: "proxy:0" }`, /must be HOST:PORT/],
    [`${head}network: { certificates: [shop.apk] }`, /not a certificate/],
    ["name: shop\nsystem: mine.iso", /write \{ iso: mine.iso \}/],
    ["name: shop\nsystem: { iso: shop.apk }", /not an ISO image/],
    ["name: shop\nsystem: bliss-16\narmBridge: https://a.example/h.sfs", /does not take one/],
    [`${sdk("google_apis_playstore")}locale: de`, /needs root/],
    [`${sdk("google_apis_playstore")}files: [{ from: ca.pem, to: /data/x }]`, /needs root/],
    [`${sdk("android-tv")}device: pixel_7`, /has no touch/],
    [`${sdk("google_apis_playstore")}network: { certificates: [ca.pem] }`, /needs root/],
    [`${sdk("google_apis")}emulator: { config: { a: "1\\nb=2" } }`, /one line/],
    [Buffer.from(`\uFEFF${head}`, "utf16le"), /Save it as UTF-8/],
    [`${head}x-a: &a [*a]`, /nested more than 20/],
    [`${head}# ${"x".repeat(2 ** 20)}`, /at most 1 MiB/],
  ])("%#: gives one message", (text, message) => {
    expect(problems(text)).toEqual([expect.stringMatching(message)]);
  });

  it("include a folder whose links lead in circles, but not one that only has an APK beside them", () => {
    writeFiles(folder, { "circles/shop.apk": apk });
    for (const name of ["a", "b"]) fs.symlinkSync(".", join(folder, "circles", name));
    expect(problems(`${head}files: [{ from: circles, to: /sdcard/c }]`)).toEqual([
      expect.stringContaining("more than 10000"),
    ]);
    expect(problems(`${head}apps: [circles]`)).toEqual([]);
  });

  it("include a spec that aliases blow up", () => {
    const levels = Array.from(
      { length: 8 },
      (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`,
    );
    expect(problems(`${head}x-0: &a0 1\n${levels.join("\n")}`).join()).toContain(
      "more than 50000 values",
    );
  });

  it("are never a crash, whatever a key holds", () => {
    const keys = Object.keys(fs.readJsonSync(packagePath("schemas/spec.schema.json")).properties);
    const inner = fc.constantFrom(
      "iso",
      "url",
      "path",
      "splits",
      "from",
      "to",
      "proxy",
      "certificates",
      "global",
      "flags",
      "config",
      "width",
      "__proto__",
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { depthSize: "small" },
        fc.jsonValue({ maxDepth: 0 }),
        fc.constantFrom("shop.apk", "https://[", "\0", "ca.pem/x"),
        fc.array(tie("value"), { maxLength: 3 }),
        fc.dictionary(inner, tie("value"), { maxKeys: 3 }),
      ),
    }));
    fc.assert(
      fc.property(fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 3 }), (extra) => {
        expect(
          problems(JSON.stringify({ name: "shop", system: "android-x86-9", ...extra })),
        ).toBeInstanceOf(Array);
      }),
      { numRuns: 1500 },
    );
  });
});

describe("what is shipped", () => {
  it("has valid schemas", async () => {
    const files = await glob("schemas/*.schema.json", { cwd: packagePath(), absolute: true });
    expect(files.length).toBeGreaterThan(3);
    for (const file of files)
      expect(new Ajv().validateSchema(await fs.readJson(file)), file).toBe(true);
  });

  it("has a current lock and a stack config for each spec", async () => {
    const specs = (await glob("images/*.yaml", { cwd: packagePath() })).map((file) =>
      loadSpec(file, packagePath()),
    );
    expect(specs.map(({ name }) => name)).toEqual(
      expect.arrayContaining(["android-9-qemu", "bliss-16-qemu"]),
    );
    for (const spec of specs) {
      requireCurrentLock(readLock(spec.lockFile), spec);
      expect(await fs.readFile(packagePath(`stacks/Pulumi.${spec.name}.yaml`), "utf8")).toContain(
        `images/${spec.name}.yaml`,
      );
    }
  });
});

describe("sizes and durations", () => {
  it("reads every spelling of a size", () => {
    fc.assert(
      fc.property(
        fc.nat(4096),
        fc.constantFrom("", " "),
        fc.mixedCase(fc.constantFrom("g", "gb", "gib", "gi")),
        (amount, gap, unit) => {
          expect(parseMib(`${amount}${gap}${unit}`)).toBe(amount * 1024);
        },
      ),
    );
    expect(["4", "4,5G", "G", "-1G", "4 GG"].map(parseMib)).toEqual(Array(5).fill(undefined));
  });

  it("reads and prints durations", () => {
    expect(["90s", "1.5 min", "2h"].map(parseDuration)).toEqual([90_000, 90_000, 7_200_000]);
    for (const text of ["90", "5ms", "25h"]) expect(() => parseDuration(text)).toThrow(text);
    expect([1234, 61_000, 119_700].map(formatDuration)).toEqual(["1.2 s", "1 min 1 s", "2 min"]);
  });
});
