import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { keyOf } from "../../../schemas/hash.ts";
import { loadSpec } from "../../../schemas/spec/load.ts";
import { stageKey } from "../../../schemas/stages.ts";
import { rerunReason } from "../../../stacks/components/rerun-reason.ts";
import { planImage } from "../../../stacks/plan.ts";
import { makeApk } from "../../stand-in/android/apk.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

function reversed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(reversed);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, item]) => [key, reversed(item)])
      .reverse(),
  );
}

describe("a key", () => {
  it("ignores the order of keys and survives the trip to a build host", () => {
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        expect(keyOf(JSON.parse(JSON.stringify(reversed(value))))).toBe(keyOf(value));
      }),
    );
  });

  it("tells apart lists that differ in content, order or grouping", () => {
    const lines = fc.array(fc.constantFrom("a", "b", "ab", "a,b", '","', ""), { maxLength: 3 });
    fc.assert(
      fc.property(lines, lines, (one, other) => {
        expect(keyOf({ run: one }) === keyOf({ run: other })).toBe(
          one.length === other.length && one.every((line, index) => line === other[index]),
        );
      }),
    );
  });

  // If this fails, every user repeats a first boot. Raise the stage's revision only on purpose.
  it("stays the same from release to release", () => {
    const { machine } = loadSpec({ name: "a", system: "android-x86-9" });
    const sdk = stageKey({ kind: "android-sdk", inputs: { iso: "0".repeat(64) }, needs: {} });
    const device = stageKey({
      kind: "virtual-device",
      inputs: { machine },
      needs: { "android-sdk": sdk },
    });
    expect(
      stageKey({ kind: "first-boot", inputs: {}, needs: { "virtual-device": device } }),
    ).toMatchInlineSnapshot(`"6f63b5c126eb7132"`);
  });

  it("follows a file's content, not its name or place", () => {
    const folder = writeFiles(scratchFolder(), { "a.apk": makeApk({ package: "com.a" }) });
    const keyWith = (app: string) =>
      keyOf(
        planImage(loadSpec({ name: "a", system: "android-x86-9", apps: [app] }, folder))
          .customization.changes,
      );
    const first = keyWith("a.apk");
    renameSync(join(folder, "a.apk"), join(folder, "b.apk"));
    expect(keyWith("b.apk")).toBe(first);
    writeFileSync(join(folder, "b.apk"), makeApk({ package: "com.a", versionCode: 2 }));
    expect(keyWith("b.apk")).not.toBe(first);
    expect(readFileSync(join(folder, "a.lock.json"), "utf8")).not.toContain("apk");
  });
});

describe("the reason for a rerun", () => {
  const { machine } = loadSpec({ name: "a", system: "android-x86-9" });
  const stage = (changes = {}, sdk = "1") => ({
    kind: "virtual-device",
    inputs: { machine: { ...machine, ...changes } },
    needs: { "android-sdk": sdk },
  });

  it("names what changed, in the spec's words", () => {
    expect(rerunReason(stage({ memoryMib: 1, screen: {} }), stage(), false)).toBe(
      "device, memory changed",
    );
    expect(rerunReason(stage({}, "2"), stage(), false)).toBe("android-sdk changed");
    expect(rerunReason(stage(), stage(), true)).toBe("its output is missing");
    expect(rerunReason(stage(), undefined, false)).toBe("it has not been built yet");
  });
});
