import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { PNG } from "pngjs";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { describe, expect, it } from "vitest";
import { readApps } from "../../../runtime/android/apps.ts";
import { storeCertificates, subjectHash } from "../../../runtime/android/certificates.ts";
import {
  configHasLocale,
  focusedWindow,
  isErrorDialog,
  newestEventAge,
} from "../../../runtime/android/dumps.ts";
import { isBlank } from "../../../runtime/verification/checks.ts";
import { junitReport } from "../../../runtime/verification/junit.ts";
import { makeApk } from "../../stand-in/android/apk.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";
import { makeCertificate } from "../../support/samples.ts";

describe("Android's dumps", () => {
  it("show an error dialog", () => {
    const title = (window: string) => focusedWindow(`  mCurrentFocus=Window{1f u0 ${window}}\n`);
    expect(isErrorDialog(title("Application Not Responding: com.android.systemui"))).toBe(true);
    expect(isErrorDialog(title("com.a/com.a.ApplicationErrorActivity"))).toBe(false);
    expect(focusedWindow("mCurrentFocus=null")).toBeUndefined();
  });

  it("show only dispatched input", () => {
    const queue = (name: string, ...ages: number[]) =>
      `  ${name}: length=2\n${ages.map((age) => `    KeyEvent, age=${age}.5ms\n`).join("")}`;
    expect(newestEventAge(queue("RecentQueue", 900, 40) + queue("InboundQueue", 1))).toBe(40);
    expect(newestEventAge(`  RecentQueue: <empty>\n${queue("InboundQueue", 1)}`)).toBe(Infinity);
  });

  it.each([
    ["config: mcc310-mnc260-de-rDE-ldltr-sw411dp", "de-DE", true],
    ["config: en-rUS-ldltr-sw411dp", "de-DE", false],
    ["config: b+zh+Hans+CN-ldltr", "zh-Hans-CN", true],
    ["config: iw-rIL-ldrtl", "he-IL", true],
    ["config: de-rAT-ldltr", "de-DE", false],
  ])("%s has %s: %s", (config, locale, expected) => {
    expect(configHasLocale(config, locale)).toBe(expected);
  });
});

describe("apps", () => {
  function read(...apps: Buffer[][]) {
    const folder = scratchFolder();
    const place = (content: Buffer, label: string) => ({
      path: join(writeFiles(folder, { [label]: content }), label),
      label,
      size: content.length,
    });
    return readApps(
      apps.map((apks, app) => ({
        grant: false,
        apks: apks.map((apk, index) => place(apk, `${app}-${index}.apk`)),
      })),
    );
  }
  const [base, split] = [
    makeApk({ package: "com.a", versionCode: 3 }),
    makeApk({ package: "com.a", split: "de" }),
  ];

  it("are named by their base, and a later entry replaces an earlier one", () => {
    expect(read([makeApk({ package: "com.a", versionCode: 9 })], [split, base])).toMatchObject([
      { package: "com.a", versionCode: 3 },
    ]);
  });

  it("are refused before any boot when they cannot be one app", () => {
    expect(() => read([split])).toThrow("0 base APKs");
    expect(() => read([base, makeApk({ package: "com.b", split: "de" })])).toThrow(
      "different apps",
    );
    expect(() => read([base.subarray(0, 100)])).toThrow("0-0.apk is not a readable APK");
  });
});

describe("certificates", () => {
  it.each(["/CN=Test", `/O=Größe ${"x".repeat(50)}/OU=${"y".repeat(60)}/CN=${"z".repeat(60)}`])(
    "get OpenSSL's old hash: %s",
    (subject) => {
      const input = makeCertificate(subject);
      const expected = execFileSync("openssl", ["x509", "-noout", "-subject_hash_old"], {
        input,
        encoding: "utf8",
      });
      expect(subjectHash(new X509Certificate(input))).toBe(expected.trim());
    },
  );

  it("are all taken from a bundle and from DER, even with one subject", async () => {
    const [a, b, c] = [1, 2, 3].map(() => makeCertificate("/CN=Same"));
    const folder = writeFiles(scratchFolder(), {
      bundle: `# ours\r\n${a}${b}`,
      der: new X509Certificate(c).raw,
    });
    await storeCertificates([join(folder, "bundle"), join(folder, "der")], join(folder, "out"));
    expect(readdirSync(join(folder, "out")).map((name) => name.slice(8))).toEqual([
      ".0",
      ".1",
      ".2",
    ]);
  });
});

describe("verification", () => {
  it("finds a screenshot blank unless one pixel differs", () => {
    const png = new PNG({ width: 8, height: 8 });
    png.data.fill(Buffer.from([10, 20, 30, 255]));
    expect(isBlank(PNG.sync.write(png))).toBe(true);
    png.data[101] = 0;
    expect(isBlank(PNG.sync.write(png))).toBe(false);
  });

  it("writes JUnit in which any detail stays text", () => {
    fc.assert(
      fc.property(
        fc.string({ unit: fc.constantFrom("<", "&", '"', "'", "]]>", "a", "\x1b", "ä") }),
        (noise) => {
          const checks = ["failed", "passed", "skipped"].map((status) => ({
            name: status,
            status,
            detail: `[${noise}]`,
            seconds: 1,
          }));
          const xml = junitReport({ image: "a", passed: false, seconds: 3, checks });
          expect(XMLValidator.validate(xml)).toBe(true);
          const { testsuite } = new XMLParser({ ignoreAttributes: false }).parse(xml).testsuites;
          expect(testsuite).toMatchObject({ "@_tests": "3", "@_failures": "1", "@_skipped": "1" });
          expect(testsuite.testcase[0].failure["@_message"]).toBe(
            `[${noise.replaceAll("\x1b", "")}]`,
          );
        },
      ),
    );
  });
});
