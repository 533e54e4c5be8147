// A small fleet of real QEMU clones, through Pulumi's real engine. The tests tell one story, in order.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { openFleet, type Fleet } from "../../runtime/client/fleet.ts";
import { packagePath } from "../../schemas/package-root.ts";
import { findProgram } from "../../scripts/setup/find-program.ts";
import { allFree, fleetProject, patiently, type FleetProject } from "../support/fleet.ts";
import { sharedImage } from "../support/project.ts";
import { background } from "../unit/server/support.ts";

const NOTE = "/data/local/tmp/note";
let project: FleetProject;
let image: string;
let fleet: Fleet;

beforeAll(async () => {
  [project, { location: image }] = await Promise.all([fleetProject(), sharedImage()]);
});
afterAll(() => project.close());

it("starts, and gives each holder a clean device", async () => {
  const output = await project.up({ image, count: 1 });
  expect(statSync(project.file).mode & 0o777).toBe(0o600);
  expect(output).not.toContain(JSON.parse(readFileSync(project.file, "utf8")).key);
  fleet = await openFleet(project.file);
  {
    await using first = await fleet.acquire();
    expect(await first.shell(`echo mine > ${NOTE} && cat ${NOTE}`)).toMatchObject({
      stdout: "mine\n",
    });
    await first.checkpoint("mine");
  }
  await using second = await fleet.acquire();
  expect(await second.shell(`test -e ${NOTE}`)).toMatchObject({ status: 1 });
  await expect(second.rollback("mine")).rejects.toMatchObject({ code: "CHECKPOINT_NOT_FOUND" });
});

it("grows, and leaves a held device alone", async () => {
  await using held = await fleet.acquire();
  await held.shell(`touch ${NOTE}`);
  await project.up({ image, count: 2 });
  expect(await held.shell(`test -e ${NOTE}`)).toMatchObject({ status: 0 });
  fleet = await openFleet(project.file);
  expect(await fleet.status()).toMatchObject([
    { name: "ci-1", state: "held" },
    { name: "ci-2", state: "free" },
  ]);
});

it("runs a command with stock adb, and keeps what tells of its failure", async () => {
  const line = "adb shell log -t job it broke; adb shell exit 7";
  const { status, stderr } = await project.droidkiln(
    "run",
    "--artifacts=kept",
    "--",
    "sh",
    "-c",
    line,
  );
  expect(status, stderr).toBe(7);
  expect(readFileSync(join(project.cwd, "kept/logcat.txt"), "utf8")).toContain("it broke");
  expect(readFileSync(join(project.cwd, "kept/screen.png"), "latin1")).toMatch(/^.PNG/);
});

it("shows a wall, on which a device whose server is killed comes back", async () => {
  const words = [packagePath("dist/droidkiln.js"), "view", "ci", "--print"];
  const { seen } = background(process.execPath, words, project.options);
  const browser = await chromium.launch({ executablePath: findProgram("chromium") });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const problems: unknown[] = [];
  page.on("pageerror", (error) => problems.push(error));
  await expect.poll(() => seen.stdout, patiently).toContain("#code=");
  await page.goto(seen.stdout.trim());

  await using device = await fleet.acquire({ holder: "<b>job</b> 17" });
  const tile = page.locator("article", { hasText: device.name });
  await expect.poll(() => tile.innerText(), patiently).toMatch(/held\s+<b>job<\/b> 17/);
  const picture = () =>
    tile.locator("img").evaluate((img) => (img.naturalWidth > 0 ? img.src : ""));
  await expect.poll(picture, patiently).not.toBe("");
  const before = await picture();
  await device.launch("com.android.settings");
  await expect.poll(picture, patiently).not.toBe(before);

  process.kill(project.serverPid(device.name), "SIGKILL");
  await expect.poll(() => page.locator("#summary").innerText(), patiently).toBe("2 free");
  await expect(device.home()).rejects.toMatchObject({ code: "LEASE_LOST" });
  const [logs] = readdirSync(join(project.home, "failures"));
  const lines = readFileSync(join(project.home, "failures", logs, "server.log"), "utf8")
    .trim()
    .split("\n");
  expect(lines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({
      device: device.name,
      event: "lease_granted",
      holder: "<b>job</b> 17",
    }),
  );
  expect(problems).toEqual([]);
});

it("is stopped by its stack alone, and then leaves nothing", async () => {
  expect((await project.droidkiln("stop", "ci-1")).stderr).toContain("[DEVICE_IN_FLEET]");
  await allFree(fleet, 2);
  const pids = [project.serverPid("ci-1"), project.enginePid("ci-2")];
  await project.pulumi("destroy", "--yes", "--skip-preview");
  const runs = (pid: number) => existsSync(`/proc/${pid}/cwd`);
  await expect.poll(() => pids.filter(runs)).toEqual([]);
  const left = ["devices", "fleets", "connections", "claims"].flatMap((name) =>
    readdirSync(join(project.home, name)),
  );
  expect(left).toEqual([]);
});
