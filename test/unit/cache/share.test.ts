import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { linkSync, readdirSync, readFileSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { withSharedCache } from "../../../runtime/provision/cache/share.ts";
import { ensureOutput } from "../../../runtime/provision/store/outputs.ts";
import { parseCacheSettings } from "../../../schemas/cache.ts";
import { startRegistry } from "../../support/registry.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

const system = randomBytes(2_000_000);
const findings = {
  "findings.json": JSON.stringify({ stages: [{ stage: "android-sdk", key: "1" }] }),
};

/** Runs two stages in a new home, and says which of them were made there. */
async function build(options, { home = scratchFolder(), more = (folder) => folder } = {}) {
  const makers = {
    "android-sdk": (folder) => writeFiles(folder, { ...findings, "system.img": system }),
    "first-boot": (folder) => {
      writeFiles(folder, { ...findings, "-a dísk/data": "booted" });
      linkSync(join(home, "stages/android-sdk-1/system.img"), join(folder, "-a dísk/system"));
      more(folder);
    },
  };
  const [made, lines] = [[], []];
  for (const [kind, make] of Object.entries(makers)) {
    const claim = {
      version: 1,
      output: `stages/${kind}-1`,
      token: "t",
      owner: "o",
      stage: { kind },
    };
    const request = { claim, cache: parseCacheSettings(options, "/") };
    await withSharedCache({ home, request, report: (line) => lines.push(line) }, async () => {
      if (await ensureOutput(home, claim, async (folder) => void make(folder))) made.push(kind);
    });
  }
  return { home, made, said: lines.join("\n") };
}

const registry = await startRegistry();
afterAll(registry.close);

describe.each([
  ["a folder", join(scratchFolder(), "new cache")],
  ["a registry", `oci://${registry.address}/team/cache`],
])("%s", (_name, place) => {
  test("gives another home its stages, with the system stored once", async () => {
    const first = await build({ cacheFrom: [place], cacheTo: place });
    expect([first.made, first.said]).toEqual([
      ["android-sdk", "first-boot"],
      expect.not.stringContaining("no use"),
    ]);
    const { home, made, said } = await build({
      cacheFrom: [scratchFolder(), place],
      cacheTo: place,
    });
    expect(made).toEqual([]);
    expect(said).not.toContain("saving");
    expect(readFileSync(join(home, "stages/first-boot-1/-a dísk/data"), "utf8")).toBe("booted");
    expect(statSync(join(home, "stages/first-boot-1/-a dísk/system")).nlink).toBe(2);
  });
});

test("a cut entry is passed over, and replaced", async () => {
  const cache = scratchFolder();
  await build({ cacheTo: cache });
  expect(statSync(join(cache, "first-boot-1.tar.zst")).size).toBeLessThan(10_000);
  truncateSync(join(cache, "first-boot-1.tar.zst"), 100);
  expect((await build({ cacheFrom: [cache], cacheTo: cache })).made).toEqual(["first-boot"]);
  expect((await build({ cacheFrom: [cache] })).made).toEqual([]);
  expect(readdirSync(cache)).toHaveLength(2);
});

test("an entry with a link out of itself, or under another stage's name, is not taken", async () => {
  const cache = scratchFolder();
  await build({ cacheTo: cache }, { more: (folder) => symlinkSync(cache, join(folder, "out")) });
  expect((await build({ cacheFrom: [cache] })).said).toContain("out leads astray");
  execFileSync("cp", ["android-sdk-1.tar.zst", "first-boot-1.tar.zst"], { cwd: cache });
  expect((await build({ cacheFrom: [cache] })).said).toContain("holds another stage");
});

test("a cache that cannot be written fails the step, and keeps the stage", async () => {
  const [home, file] = [scratchFolder(), join(writeFiles(scratchFolder(), { a: "" }), "a")];
  await expect(build({ cacheTo: file }, { home })).rejects.toMatchObject({
    code: "CACHE_WRITE_FAILED",
  });
  expect((await build({}, { home })).made).toEqual(["first-boot"]);
});

test.each([
  "",
  "registry.example/team/cache",
  "type=local,dest=x",
  "https://a:b@c/d",
  "oci://a/b:tag",
])("%j is refused", (cacheTo) =>
  expect(() => parseCacheSettings({ cacheTo }, "/")).toThrow("does not know"),
);
