import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { checkDisks } from "../../../runtime/devices/check-disks.ts";
import { DownloadStore } from "../../../runtime/provision/downloads/store.ts";
import { makeLock } from "../../../runtime/provision/make-lock.ts";
import { recordContents } from "../../../runtime/provision/store/contents.ts";
import { scratchFolder, writeFiles } from "../../support/project.ts";

test("a lock of many files pins each, and takes few leases", async () => {
  const folder = scratchFolder();
  const names = [..."abcdef"];
  writeFiles(
    folder,
    Object.fromEntries(names.map((name, index) => [name, name.repeat(index + 1)])),
  );
  const downloads = names.map((name) => ({ url: pathToFileURL(join(folder, name)).href }));
  const store = new DownloadStore({ folder: join(folder, "store") });
  const lock = await makeLock({ downloads, mirrors: [] }, store);
  expect(lock.downloads.map(({ size }) => size)).toEqual([1, 2, 3, 4, 5, 6]);
  const leases = readdirSync(join(folder, "store/v1/locks")).filter((name) => /^lease-/.test(name));
  expect(leases.length).toBeLessThanOrEqual(4);
});

test("a damaged layer is reported for each image that shares it, and for no other", async () => {
  const home = scratchFolder();
  writeFiles(home, { damaged: "no disk" });
  execFileSync("qemu-img", ["create", "-q", "-f", "qcow2", join(home, "whole"), "1M"]);
  for (const [id, layer] of Object.entries({ a: "damaged", b: "whole", c: "damaged" })) {
    const folder = join(home, "images", id);
    mkdirSync(folder, { recursive: true });
    linkSync(join(home, layer), join(folder, "data.0.qcow2"));
    await recordContents(folder);
  }
  const { checked, problems } = await checkDisks(home);
  expect(checked).toBe(3);
  expect(problems.map((problem) => problem.split(" is damaged")[0])).toEqual([
    "image a: data.0.qcow2",
    "image c: data.0.qcow2",
  ]);
});
