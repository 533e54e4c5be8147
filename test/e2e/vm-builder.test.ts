// The builder's stack, with Pulumi's real engine and a cloud of files. test/long has its failures.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { glob } from "zx";
import { fileCloudProject, PASSWORD, UP } from "../support/file-cloud/project.ts";

let project: Awaited<ReturnType<typeof fileCloudProject>>;
beforeAll(async () => void (project = await fileCloudProject()));

it("refuses a machine that cannot nest at preview", async () => {
  project.configure({ "droidkiln:machineType": "flat" });
  const { status, output } = await project.attempt("preview");
  expect(status).not.toBe(0);
  expect(output).toContain("flat cannot nest.");
});

it("names an image only after a fresh VM is verified, and leaves no VM", async () => {
  project.configure();
  await project.pulumi(...UP);
  expect(project.journal()).toEqual([
    ...["make first-boot", "stages first-boot", "scrub first-boot", "make first-boot"],
    ...["make builder", "delete first-boot", "stages all", "scrub final", "make candidate"],
    ...["make check", "delete builder", "verify", "make shop", "delete check", "delete candidate"],
  ]);
  expect(project.vms()).toEqual([]);
  expect(project.builderStacks()).toEqual([]);
  expect(project.images()).toEqual(["first-boot", "shop"]);
});

it("stores no secret in the clear", async () => {
  const files = await glob(["state/**", "home/**", "Pulumi.*"], { cwd: project.cwd, dot: true });
  expect(files.length).toBeGreaterThan(5);
  for (const file of files)
    expect(readFileSync(join(project.cwd, file), "utf8"), file).not.toMatch(
      new RegExp(`${PASSWORD}|PRIVATE KEY`),
    );
});

it("makes no builder when nothing has changed", async () => {
  await project.pulumi(...UP, "--expect-no-changes");
  expect(project.journal()).toEqual([]);
});
