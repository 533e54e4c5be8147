import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { pruneHome } from "../../../runtime/provision/prune.ts";
import { removeClaim } from "../../../runtime/provision/store/claims.ts";
import { ensureOutput, releaseOutput } from "../../../runtime/provision/store/outputs.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

const claim = (owner: string, output = "stages/first-boot-1") => ({
  version: 1,
  output,
  token: owner.replace(":", "-"),
  owner,
});
const make = async (folder: string) => void writeFiles(folder, { "disk/a": "content" });

describe("an output", () => {
  it("is made once for builds that race", async () => {
    const home = scratchFolder();
    const slowly = (folder: string) => sleep(100).then(() => make(folder));
    const made = await Promise.all(
      ["a", "b", "c"].map((owner) => ensureOutput(home, claim(owner), slowly)),
    );
    expect(made.sort()).toEqual([false, false, true]);
  });

  it("does not appear when its stage fails", async () => {
    const home = scratchFolder();
    const failing = (folder: string) => make(folder).then(() => Promise.reject(new Error("boom")));
    await expect(ensureOutput(home, claim("a"), failing)).rejects.toThrow("boom");
    expect(readdirSync(home).sort()).toEqual(["locks", "work"]);
    expect(readdirSync(join(home, "work"))).toEqual([]);
  });

  it("is made again when one of its files is cut short", async () => {
    const home = scratchFolder();
    await ensureOutput(home, claim("a"), make);
    writeFileSync(join(home, "stages/first-boot-1/disk/a"), "");
    expect(await ensureOutput(home, claim("a"), make)).toBe(true);
  });

  it("is not held by the claim of a step that was killed and then repeated", async () => {
    const home = scratchFolder();
    await ensureOutput(home, { ...claim("stack:a"), token: "killed" }, make);
    await ensureOutput(home, claim("stack:a"), make);
    expect(await releaseOutput(home, claim("stack:a"))).toBe(true);
  });

  it("takes along what a killed step claimed on top of it, unless a stack or a device needs that", async () => {
    const home = scratchFolder();
    const on = (needs: object, ...args: Parameters<typeof claim>) =>
      ensureOutput(home, { ...claim(...args), stage: { needs } }, make);
    for (const owner of ["stack:a", "stack:b"]) await on({}, owner);
    await on({ "first-boot": "1" }, "stack:a", "stages/snapshot-2");
    await on({ "first-boot": "other" }, "stack:c", "stages/snapshot-3");
    await on({ snapshot: "2" }, "stack:a", "images/shop-4");
    await on({}, "device:a", "images/shop-4");
    await releaseOutput(home, claim("stack:a"));
    expect(readdirSync(join(home, "stages"))).toHaveLength(3);
    await releaseOutput(home, claim("stack:b"));
    expect(readdirSync(join(home, "stages"))).toEqual(["snapshot-3"]);
    expect(readdirSync(join(home, "images"))).toEqual(["shop-4"]);
    expect(readdirSync(join(home, "claims"))).toHaveLength(2);
  });

  it("gets the space of a build that was killed a moment ago, and not of one that runs", async () => {
    const home = writeFiles(scratchFolder(), { "work/killed/output/disk": "half" });
    await ensureOutput(home, claim("a"), async (folder) => {
      await make(folder);
      await ensureOutput(home, claim("a", "stages/other"), make);
    });
    expect(existsSync(join(home, "stages/first-boot-1/disk/a"))).toBe(true);
    expect(readdirSync(join(home, "work"))).toEqual([]);
  });

  it("goes with its last claim", async () => {
    const home = scratchFolder();
    for (const owner of ["a", "b"]) await ensureOutput(home, claim(owner), make);
    expect(await releaseOutput(home, claim("a"))).toBe(false);
    expect(readdirSync(join(home, "stages"))).toEqual(["first-boot-1"]);
    expect(await releaseOutput(home, claim("b"))).toBe(true);
    expect(readdirSync(join(home, "stages"))).toEqual([]);
  });
});

describe("prune", () => {
  async function usedHome() {
    const home = scratchFolder();
    for (const name of ["claimed", "orphan"])
      await ensureOutput(home, claim("stack:a", `stages/${name}`), make);
    await removeClaim(home, claim("stack:a", "stages/orphan"));
    mkdirSync(join(home, "work/killed"));
    utimesSync(join(home, "work/killed"), 0, 0);
    return home;
  }

  it("removes what nothing claims, and what a killed build left", async () => {
    const home = await usedHome();
    expect((await pruneHome(home, { images: [] })).bytes).toBeGreaterThan(0);
    expect(readdirSync(join(home, "stages"))).toEqual(["claimed"]);
    expect(readdirSync(join(home, "work"))).toEqual([]);
  });

  it("removes nothing in a dry run, and claimed stages only with --all", async () => {
    const home = await usedHome();
    expect((await pruneHome(home, { images: [], dryRun: true })).removed).toEqual([
      "stages/orphan",
      "work/killed",
    ]);
    expect(existsSync(join(home, "stages/orphan"))).toBe(true);
    await pruneHome(home, { images: [], all: true });
    expect(readdirSync(join(home, "stages"))).toEqual([]);
  });
});
