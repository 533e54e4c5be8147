// What can befall a builder, with Pulumi's real engine and a cloud of files. The tests run in order.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, expect, it } from "vitest";
import { fileCloudProject, UP } from "../support/file-cloud/project.ts";
import { droidkiln, droidkilnJson } from "../support/project.ts";

const patiently = { timeout: 300_000, interval: 200 };
const changed = { settings: { global: { greeting: "hello" } } };
let project: Awaited<ReturnType<typeof fileCloudProject>>;
beforeAll(async () => void (project = await fileCloudProject()));
afterEach(() => project.fault());

function expectNoBuilder() {
  expect(project.vms()).toEqual([]);
  expect(project.builderStacks()).toEqual([]);
}

async function failedUp() {
  const { status, output } = await project.attempt(...UP);
  expect(status, output).not.toBe(0);
  return output;
}

async function upUntilStage() {
  project.fault("stage hangs");
  const run = project.startUp();
  await expect.poll(() => existsSync(join(project.cloud, "hanging")), patiently).toBe(true);
  expect(project.vms()).toHaveLength(1);
  return run;
}

const location = async () =>
  /^files\/.*/m.exec(await project.pulumi("stack", "output", "location"))[0];
const fileOf = (reference: string) => join(project.cloud, reference.replace("files", "images"));

it("removes the builder when a stage fails, and says why", async () => {
  project.fault("stage fails");
  expect(await failedUp()).toMatch(
    /The app is broken\.\s+hint: Mend it\. .*--keep-builder.* \[APP_BROKEN\]/,
  );
  expectNoBuilder();
  expect(project.images()).toEqual([]);
});

it("has removed the builder by the time that Ctrl-C has ended Pulumi", async () => {
  const { pid, ended } = await upUntilStage();
  const [vm] = project.vms();
  const { lifetimeSeconds } = JSON.parse(readFileSync(join(project.cloud, "vms", vm), "utf8"));
  expect(lifetimeSeconds).toBeGreaterThan(3 * 3600);
  expect(lifetimeSeconds).toBeLessThanOrEqual(3 * 3600 + 600);
  process.kill(-pid, "SIGINT");
  expect(await ended).toContain("[CANCELLED]");
  expectNoBuilder();
});

it("removes the builder even if Pulumi is killed", async () => {
  const { pid, ended } = await upUntilStage();
  process.kill(-pid, "SIGKILL");
  await expect.poll(project.builderStacks, patiently).toEqual([]);
  await ended;
  expectNoBuilder();
});

it("removes the builder at the deadline", async () => {
  project.configure({ "droidkiln:buildDeadline": "40s" });
  project.fault("stage hangs");
  project.journal();
  expect(await failedUp()).toContain("BUILD_TIMEOUT");
  expect(project.journal()).toContain("make first-boot");
  expectNoBuilder();
  project.configure();
});

it("clears a killed driver's lock and builder, and names no image that fails verification", async () => {
  const { ended } = await upUntilStage();
  // The driver leads a process group, which holds the inner Pulumi too.
  process.kill(-Number(readFileSync(join(project.cloud, "driver.pid"), "utf8")), "SIGKILL");
  await ended;
  expect(project.vms()).toHaveLength(1);
  project.journal();

  project.fault("verification fails");
  expect(await failedUp()).toContain("The screen is black.");
  expect(project.journal().slice(0, 2)).toEqual(["delete first-boot", "make first-boot"]);
  expectNoBuilder();
  expect(project.images()).toEqual(["first-boot"]);
});

it("keeps the builder on request", async () => {
  project.configure({ "droidkiln:keepBuilder": true });
  project.fault("stage fails");
  expect(await failedUp()).toMatch(/The VM is kept: `ssh -i .*admin@droidkiln-builder-/);
  const { removed } = await droidkilnJson(["prune", "--dry-run"], project.options);
  expect(removed).toContainEqual(expect.stringContaining("the builder"));
  expect(project.vms()).toHaveLength(1);
});

it("makes no second builder while the first cannot be removed", async () => {
  project.configure();
  const kept = project.vms();
  writeFileSync(join(project.cloud, "undeletable"), "");
  await failedUp();
  expect(project.vms()).toEqual(kept);
  rmSync(join(project.cloud, "undeletable"));
  await project.pulumi(...UP);
  expectNoBuilder();
  expect(existsSync(fileOf(await location()))).toBe(true);
});

it("starts a changed setting from the first boot, and prunes only what nothing holds", async () => {
  const old = await location();
  project.configure({ "fleet:image": old }, changed);
  project.journal();
  await project.pulumi(...UP);
  expect(project.journal().filter((line) => line.startsWith("make"))).toEqual(
    ["builder", "candidate", "check", "shop"].map((name) => `make ${name}`),
  );
  const listed = await droidkilnJson(["images"], project.options);
  expect(listed.map((image) => image.location)).toEqual([
    await location(),
    old,
    expect.stringContaining("first-boot"),
  ]);

  await droidkilnJson(["prune"], project.options);
  const refused = await droidkiln(["prune", listed[1].id], project.options);
  expect(refused.status, refused.output).toBe(1);
  expect(project.images()).toEqual(["first-boot", "shop", "shop"]);

  project.configure({}, changed);
  await project.pulumi(...UP);
  await droidkilnJson(["prune"], project.options);
  expect(existsSync(fileOf(old))).toBe(false);
  expect(project.images()).toEqual(["first-boot", "shop"]);
});

it("builds again an image that was removed, and `prune --all` takes all away", async () => {
  rmSync(fileOf(await location()));
  project.configure({ "droidkiln:keepBuilder": true }, changed);
  expect(await project.pulumi(...UP)).toContain("The VM is kept");
  expect(project.images()).toContain("shop");
  await droidkilnJson(["prune", "--all"], project.options);
  expectNoBuilder();
  expect(project.images()).toEqual([]);
});
